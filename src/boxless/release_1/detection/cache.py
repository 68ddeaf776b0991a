from boxless.vision.cache import *  # noqa: F403
