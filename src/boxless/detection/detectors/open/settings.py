"""The settings of the detector `open`."""

from typing import Any

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from boxless.core.settings import Precision, Section
from boxless.detection.detector import Detector


class Calibration(Section):
    """A box's confidence is the sigmoid of `slope` times the model's logit, plus `offset`."""

    slope: PositiveFloat
    offset: float

    def confidences(self, scores: Any) -> Any:
        """Turn a tensor of the model's own scores into the chances that their boxes are right."""
        return (self.slope * scores.logit(eps=1e-7) + self.offset).sigmoid()


class OpenSettings(Detector):
    model: str
    calibration: Calibration
    boxes_per_class: PositiveInt
    max_detections: PositiveInt
    second_looks: NonNegativeInt
    reuse_looks: bool
    precision: Precision
