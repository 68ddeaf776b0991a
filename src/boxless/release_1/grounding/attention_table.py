from boxless.scene_graphs.matching.attention_table import *  # noqa: F403
