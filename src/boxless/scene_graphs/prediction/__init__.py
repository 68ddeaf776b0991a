"""A trained model on any video or picture."""

from enum import StrEnum

DEFAULT_INTERVAL = 0.5  # seconds between sampled frames
MAX_INTERVAL = 86_400
# The smoothed score at which an event starts. On the demo, 0.15 to 0.4 do equally well.
DEFAULT_THRESHOLD = 0.3
RELEASE = 0.5  # an event lasts while its score stays above this share of its threshold
PATIENCE = 3.0  # seconds of misses that a track or an event outlasts


class Export(StrEnum):
    """A video's events can also be written in these forms, for other tools."""

    EAF = "eaf"
    BORIS = "boris"
    VTT = "vtt"
