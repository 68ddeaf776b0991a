"""The stages that prepare a dataset's pictures for localization."""

from boxless.core.components import Cost
from boxless.core.requirements import Requirement
from boxless.workflow.stages.frames import exclusion_tables, picture_tables
from boxless.workflow.stages.localization_stage import LocalizationStage
from boxless.workflow.stages.stage import Files, Settings, Stage


class RenderScenes(Stage):
    def settings(self) -> Settings:
        masks = self.config.format(self.dataset).holds == "masks"
        return {"masks": masks, "counts": {"train": 48, "test": 16}, "seed": int(masks)}


class ImageAnnotations(Stage):
    version = 2

    def inputs(self) -> Files:
        dataset = self.config.pictures_of(self.dataset)
        folder = f"results/{dataset}/annotations"
        return {
            "vocabulary": f"{folder}/vocabulary.json",
            "frames": f"{folder}/frames.parquet",
            "weak_labels": f"{folder}/weak_labels.parquet",
            "pictures": picture_tables(self, dataset),
            "exclusions": exclusion_tables(self, dataset),
        }


class Windows(LocalizationStage):
    reads, sections = ("images",), ("windows",)
    cost = Cost(0, 2)


class FeatureMaps(LocalizationStage):
    reads, sections = ("images",), ("backbone",)
    is_heavy = True
    cost = Cost(2000, 6, 0.1)

    def requirements(self) -> list[Requirement]:
        (section,) = self.sections
        networks = getattr(self.config.localizer(self.localizer), section)
        return networks.requirements(f"localizers.{self.localizer}.{section}")


class PatchFeatures(FeatureMaps):
    sections = ("patches",)
    cost = Cost(2500, 2, 0.1)


class Regions(LocalizationStage):
    reads = ("images",)
    is_heavy = True
    cost = Cost(1000, 1)
