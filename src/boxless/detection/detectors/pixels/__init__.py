"""The demo's detector, which sees nothing but pixels."""

from collections.abc import Callable, Sequence
from typing import Any

from boxless.core.components import Cost
from boxless.data.demo.palette import CLASS_COLOURS
from boxless.data.formats.action_genome import VOCABULARY
from boxless.detection.detector import Detections, Detector, Picture, TypicalOutput
from boxless.vocabulary import Vocabulary


class PixelDetector(Detector, name="pixels"):
    def load(self, vocabulary: Vocabulary, device: Any) -> Callable[[Picture], Detections]:
        from boxless.detection.detectors.pixels.colours import ColourFinder

        return ColourFinder()

    def labels(self, vocabulary: Vocabulary) -> Sequence[str]:
        return tuple(CLASS_COLOURS)

    def warns_of_unreached(self, vocabulary: Vocabulary) -> bool:
        """The demo has all of Action Genome's classes, but draws only those that this finds."""
        return vocabulary.classes != VOCABULARY.classes

    @property
    def cost(self) -> Cost:
        return Cost(0, 0.1)

    @property
    def typical_output(self) -> TypicalOutput:
        return TypicalOutput(15, 108, 12)
