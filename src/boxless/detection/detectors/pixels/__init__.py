"""The demo's detector, which sees nothing but pixels."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from boxless.core.components import Cost
from boxless.data.demo.palette import CLASS_COLOURS
from boxless.data.formats.action_genome import VOCABULARY
from boxless.detection.detector import Detections, Detector, Picture, TypicalOutput
from boxless.vocabulary import Vocabulary


class PixelDetector(Detector, name="pixels"):
    cost: ClassVar[Cost] = Cost(0, 0.1)
    typical_output: ClassVar[TypicalOutput] = TypicalOutput(15, 108, 12)

    def load(self, vocabulary: Vocabulary, device: Any) -> Callable[[Picture], Detections]:
        from boxless.detection.detectors.pixels.colours import ColourFinder

        return ColourFinder()

    def labels(self, vocabulary: Vocabulary) -> Sequence[str]:
        return tuple(CLASS_COLOURS)

    def warns_of_unreached(self, vocabulary: Vocabulary) -> bool:
        """The demo has all of Action Genome's classes, but draws only those that this finds."""
        return vocabulary.classes != VOCABULARY.classes
