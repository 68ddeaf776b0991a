from boxless.scene_graphs.evaluation.recall import *  # noqa: F403
