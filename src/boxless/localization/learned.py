"""The detector learned: a base finds the classes that it knows, and a method finds the rest."""

import logging
from collections.abc import Callable
from typing import Any, Self

from pydantic import NonNegativeInt, PositiveInt, field_validator

from boxless.core.components import Cost
from boxless.core.errors import BoxlessError, require
from boxless.core.requirements import Requirement
from boxless.core.settings import Fraction, Names
from boxless.core.text import word_finder
from boxless.detection.detector import (
    AnyDetector,
    ClassMap,
    Detections,
    Detector,
    Picture,
    Synonyms,
    TypicalOutput,
)
from boxless.localization.located import load_locator
from boxless.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

LEARNED = " (learned)"  # after a class's name, as its label


class LearnedDetector(Detector, name="learned"):
    base: AnyDetector
    keep: Names | None
    method: str
    subject_looks: NonNegativeInt
    score_threshold: Fraction
    max_detections: PositiveInt

    @field_validator("base")
    @classmethod
    def _refuse_a_learner(cls, base: Detector) -> Detector:
        if base.learns_with or not base.sees_new_videos:
            raise ValueError("it must be a detector that runs as it is, such as detr.")
        return base.described_by(None)  # only its boxes are used

    @property
    def learns_with(self) -> str:
        return self.method

    def load_for(
        self, vocabulary: Vocabulary, device: Any, class_map: ClassMap
    ) -> Callable[[Picture], Detections]:
        from boxless.localization.learned_detections import BaseAndLearned

        network = load_locator(self.learned).to(device)
        labels = [name + LEARNED for name in network.classes]
        lost = {label for label in class_map if label.endswith(LEARNED)} - set(labels)
        classes = set(vocabulary.subject_classes)
        subjects = {label for label, own in class_map.items() if classes.intersection(own)}
        if subjects <= lost:
            raise BoxlessError(
                f"No subject can be proposed. Labels cannot locate {', '.join(sorted(classes))}, "
                "since every labelled frame holds it. Use a base that finds it, and `keep` it."
            )
        if lost:
            names = ", ".join(sorted(label.removesuffix(LEARNED) for label in lost))
            logger.warning("These classes were not learned, and are never proposed: %s.", names)
        base = self.base.load_for(vocabulary, device, class_map)
        limits = self.subject_looks, self.score_threshold, self.max_detections
        return BaseAndLearned(base, network, labels, class_map, subjects, *limits)

    def reached_classes(self, vocabulary: Vocabulary, synonyms: Synonyms) -> ClassMap:
        reached = self.base.reached_classes(vocabulary, synonyms)
        known = {name for classes in reached.values() for name in classes}
        kept = known if self.keep is None else {self._kept(n, vocabulary, known) for n in self.keep}
        by_base = {label: tuple(n for n in own if n in kept) for label, own in reached.items()}
        learned = {name + LEARNED: (name,) for name in vocabulary.classes if name not in kept}
        return {label: own for label, own in by_base.items() if own} | learned

    def _kept(self, typed: str, vocabulary: Vocabulary, known: set[str]) -> str:
        name = next(iter(word_finder(vocabulary.classes)(typed)), typed)
        require(name, vocabulary.classes, "class in the detector's `keep`")
        if name not in known:
            raise BoxlessError(
                f"The detector's `keep` names '{name}', which its base cannot find. Leave it to be "
                "learned, or give it one of the base's labels under the dataset's synonyms."
            )
        return name

    def at_size(self, short_side: int) -> Self:
        return self.model_copy(update={"base": self.base.at_size(short_side)})

    def frame_files(self, video: str, frame: int) -> list[Any]:
        return [self.learned, *self.base.frame_files(video, frame)]

    def requirements(self, setting: str) -> list[Requirement]:
        return self.base.requirements(f"{setting}.base")

    def all_requirements(self) -> list[Requirement]:
        return self.base.all_requirements()

    @property
    def cost(self) -> Cost:
        memory_mb, cpu_seconds, gpu_seconds = self.base.cost
        return Cost(memory_mb + 2500, cpu_seconds + 6, (gpu_seconds or 0) + 0.5)

    @property
    def typical_output(self) -> TypicalOutput:
        return TypicalOutput(
            self.base.typical_output.detections + self.max_detections / 2, 384, 384
        )
