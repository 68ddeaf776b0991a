"""The supported models, by the `model_type` of their config.json."""

from boxless.detection.hub.closed_set import SigmoidDetr, SoftmaxDetr, Yolos
from boxless.detection.hub.queries import Family

FAMILIES: dict[str, type[Family]] = {
    "detr": SoftmaxDetr,
    "yolos": Yolos,
    "conditional_detr": SigmoidDetr,
}
