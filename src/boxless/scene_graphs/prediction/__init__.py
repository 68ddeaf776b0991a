"""A trained model on any video or picture."""

DEFAULT_INTERVAL = 0.5  # seconds between sampled frames
MAX_INTERVAL = 86_400
DEFAULT_THRESHOLD = 0.3  # the smoothed score at which an event starts
PATIENCE = 2.0  # seconds of misses that a track or an event outlasts
