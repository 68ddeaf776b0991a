"""The settings of the detector `hub`."""

from pydantic import PositiveInt

from boxless.core.settings import Fraction, OnByDefault, Precision, Side
from boxless.detection.detector import Detector


class HubSettings(Detector):
    model: str
    short_side: Side | None
    score_threshold: Fraction
    nms_iou: Fraction
    max_detections: PositiveInt
    precision: Precision
    fast_layers: OnByDefault
