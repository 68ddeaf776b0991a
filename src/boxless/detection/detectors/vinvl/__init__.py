"""VinVL X152-C4, in plain PyTorch and torchvision's operators."""

import logging
from collections.abc import Callable
from typing import Any, ClassVar

from pydantic import JsonValue, NonNegativeInt, PositiveInt

from boxless.core.components import Cost
from boxless.core.requirements import RequiredFile, Requirement
from boxless.core.settings import Fraction, Precision, UserPath
from boxless.detection.detector import Detections, Picture
from boxless.detection.detectors.vinvl.architecture import Architecture
from boxless.detection.detectors.vinvl.labels import VINVL_ORIGIN, WithVinvlLabels
from boxless.vocabulary import Vocabulary

logger = logging.getLogger(__name__)


class VinvlDetector(WithVinvlLabels, name="vinvl"):
    cost: ClassVar[Cost] = Cost(5000, 60, 1)

    weights: UserPath
    architecture: dict[str, JsonValue]
    score_threshold: Fraction
    min_detections: NonNegativeInt
    max_detections: PositiveInt
    precision: Precision

    def load(self, vocabulary: Vocabulary, device: Any) -> Callable[[Picture], Detections]:
        from boxless.detection.detectors.vinvl.detector import load_vinvl

        architecture = self.full_architecture()
        return load_vinvl(self.weights, self.label_map, architecture, self.precision, device)

    def full_architecture(self) -> Architecture:
        """Lay the filter settings over X152-C4, and then the sizes under `architecture`."""
        filters = self.model_dump(include={"score_threshold", "min_detections", "max_detections"})
        architecture = Architecture.checked(filters | self.architecture, "architecture")
        for key, value in filters.items():
            if getattr(architecture, key) != value:
                logger.warning("VinVL's architecture.%s overrides its %s of %s.", key, key, value)
        return architecture

    def requirements(self, setting: str) -> list[Requirement]:
        weights = RequiredFile(self.weights, VINVL_ORIGIN, f"{setting}.weights")
        return [weights, *super().requirements(setting)]
