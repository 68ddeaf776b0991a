"""A trained model on any video or picture."""

DEFAULT_INTERVAL = 0.5  # seconds between sampled frames
MAX_INTERVAL = 86_400
