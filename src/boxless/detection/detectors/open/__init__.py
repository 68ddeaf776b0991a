"""The detector that finds any class by its name, with an OWL model. See docs/detectors.md."""

from collections.abc import Callable
from typing import Any, ClassVar

from boxless.core.components import Cost
from boxless.core.requirements import IMAGE_PROCESSOR, TOKENIZER, RequiredModel, Requirement
from boxless.detection.detector import ClassMap, Detections, Picture, Synonyms, TypicalOutput
from boxless.detection.detectors.open.settings import OpenSettings
from boxless.detection.synonyms import map_labels
from boxless.vocabulary import Vocabulary

RUN_FRAMES = 300  # ten seconds of most videos: no look is reused for longer


class OpenDetector(OpenSettings, name="open"):
    default_matcher: ClassVar[str] = "surest"
    default_compare: ClassVar[tuple[str, ...]] = ("words", "sttran_full", "sttran_plus")
    cost: ClassVar[Cost] = Cost(2000, 3, 0.2)

    def load(self, vocabulary: Vocabulary, device: Any) -> Callable[[Picture], Detections]:
        from boxless.detection.detectors.open.detector import LoadedOpenDetector

        return LoadedOpenDetector(self, vocabulary, device)

    def reached_classes(self, vocabulary: Vocabulary, synonyms: Synonyms) -> ClassMap:
        from boxless.detection.detectors.hub.prompts import class_prompts
        from boxless.detection.detectors.open.looks import owl_config

        class_prompts(owl_config(self.model), self.model, vocabulary.classes)  # refuses long names
        return map_labels(vocabulary.classes, vocabulary, synonyms, packaged=False)

    def run_of(self, frame: int) -> int:
        return (frame - 1) // RUN_FRAMES if self.reuse_looks else frame

    def requirements(self, setting: str) -> list[Requirement]:
        return [RequiredModel(self.model, f"{setting}.model", (IMAGE_PROCESSOR, TOKENIZER))]

    @property
    def typical_output(self) -> TypicalOutput:
        return TypicalOutput(self.max_detections, 512, 768)
