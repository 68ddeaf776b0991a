from boxless.data.vocabulary import *  # noqa: F403
