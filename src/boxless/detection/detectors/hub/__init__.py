"""The object detectors of transformers, from the hub or from a folder."""

from collections.abc import Callable
from typing import Any, Self

from boxless.core.hub import config_of
from boxless.core.requirements import IMAGE_PROCESSOR, TOKENIZER, RequiredModel, Requirement
from boxless.detection.detector import ClassMap, Detections, Picture, Synonyms, TypicalOutput
from boxless.detection.detectors.hub.settings import HubSettings
from boxless.detection.synonyms import map_labels
from boxless.vocabulary import Vocabulary


class HubDetector(HubSettings, name="hub"):
    def load(self, vocabulary: Vocabulary, device: Any) -> Callable[[Picture], Detections]:
        from boxless.detection.detectors.hub.detector import LoadedHubDetector

        return LoadedHubDetector(self, vocabulary, device)

    def reached_classes(self, vocabulary: Vocabulary, synonyms: Synonyms) -> ClassMap:
        from boxless.detection.detectors.hub.families import FAMILIES, trained_labels
        from boxless.detection.detectors.hub.prompts import class_prompts
        from boxless.detection.pretrained import read_config

        config = read_config("detector", self.model, FAMILIES)
        if FAMILIES[config.model_type].prompted:  # it is asked for each class by its own name
            class_prompts(config, self.model, vocabulary.classes)  # refuses a name that is too long
            return map_labels(vocabulary.classes, vocabulary, synonyms, packaged=False)
        return map_labels(trained_labels(config).values(), vocabulary, synonyms)

    def at_size(self, short_side: int) -> Self:
        return self.model_copy(update={"short_side": self.short_side or short_side})

    def requirements(self, setting: str) -> list[Requirement]:
        for_text = [TOKENIZER] if "text_config" in config_of(self.model) else []
        return [RequiredModel(self.model, f"{setting}.model", (IMAGE_PROCESSOR, *for_text))]

    @property
    def typical_output(self) -> TypicalOutput:
        return TypicalOutput(20, 2304, 2048)
