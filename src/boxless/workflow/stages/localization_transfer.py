"""The stages that learn from a source with masks, and carry that knowledge to a target."""

from typing import ClassVar

from boxless.core.components import Cost
from boxless.core.requirements import Requirement
from boxless.localization.methods import FAST_RCNN_COST
from boxless.localization.settings import source_model_stages, wordnet_files
from boxless.workflow.stages.localization_stage import LocalizationStage
from boxless.workflow.stages.stage import Files, Settings, existing_files


class Segmenter(LocalizationStage):
    reads = ("classes", "images", "masks", "feature_maps")
    sections = ("backbone", "segmenter", "seed")
    is_heavy = True
    cost = Cost(2000, 3, 0.3)


class Cooccurrence(LocalizationStage):
    reads = ("classes", "images", "masks")


class _ComparingClasses(LocalizationStage):
    """It needs WordNet, unless it compares the classes by their appearance."""

    def inputs(self) -> Files:
        return super().inputs() | {"wordnet": existing_files(self.requirements())}

    def requirements(self) -> list[Requirement]:
        by_appearance = self.wildcards.get("measure") == "app"
        return [] if by_appearance else list(wordnet_files(self.config.values.wordnet))


class ScoreParameters(_ComparingClasses):
    version = 2
    reads = (
        *("classes", "images", "labels", "truth"),
        *("windows", "feature_maps", "segmenter", "cooccurrence"),
    )
    sections = ("transfer",)
    cost = Cost(3000, 0.5)


class SourceDetector(LocalizationStage):
    reads = ("classes", "images", "labels", "windows", "feature_maps")
    sections = ("backbone", "fast_rcnn", "seed")
    is_heavy = True
    cost = FAST_RCNN_COST


class VocabularySimilarity(_ComparingClasses):
    reads: ClassVar[tuple[str, ...]] = ("source_labels",)

    def settings(self) -> Settings:
        return {"synonyms": self.config.dataset(self.dataset).synonyms}


class Similarity(VocabularySimilarity):
    reads = ("labels", "source_labels")

    def inputs(self) -> Files:
        maps = self.files(["feature_maps", "source_feature_maps"])
        by_appearance = self.wildcards["measure"] == "app"
        return super().inputs() | (maps if by_appearance else {name: [] for name in maps})


class TransferCues(LocalizationStage):
    version = 2
    reads = ("labels", "windows", "feature_maps", "similarity", *source_model_stages(""))
    cost = Cost(1000, 0.3)


class DetectorCues(LocalizationStage):
    reads = (
        *("labels", "windows", "feature_maps", "similarity"),
        *("source_classes", "source_detector", "source_cooccurrence"),
    )
    is_heavy = True
    cost = Cost(3000, 10, 0.2)
