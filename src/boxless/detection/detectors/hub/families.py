"""The supported models, by the `model_type` of their config.json."""

from boxless.detection.detectors.hub.closed_set import SigmoidDetr, SoftmaxDetr, Yolos
from boxless.detection.detectors.hub.open_vocabulary import GroundingDino, Owl
from boxless.detection.detectors.hub.queries import Family

FAMILIES: dict[str, type[Family]] = {
    "detr": SoftmaxDetr,
    "table-transformer": SoftmaxDetr,
    "yolos": Yolos,
    "conditional_detr": SigmoidDetr,
    "dab-detr": SigmoidDetr,
    "deformable_detr": SigmoidDetr,
    "rt_detr": SigmoidDetr,
    "rt_detr_v2": SigmoidDetr,
    "d_fine": SigmoidDetr,
    "deimv2": SigmoidDetr,
    "lw_detr": SigmoidDetr,
    "rf_detr": SigmoidDetr,
    "owlvit": Owl,
    "owlv2": Owl,
    "grounding-dino": GroundingDino,
    "mm-grounding-dino": GroundingDino,
}
