"""The stages that choose a box for each label, and train a detector on those boxes."""

import re

from boxless.config.configuration import Config
from boxless.core.components import Cost
from boxless.core.requirements import Requirement
from boxless.localization.method import Method
from boxless.workflow.stages.localization_stage import LocalizationStage
from boxless.workflow.stages.localization_transfer import SourceDetector
from boxless.workflow.stages.stage import Files, Settings


def method_pattern(config: Config, *, training_a_detector: bool) -> str:
    """Give a regular expression for the names of the methods of one kind."""
    entries = config.values.methods
    return "|".join(
        re.escape(name)
        for name, method in config.methods.items()
        if (entries.get(method) or Method.named(method)).trains_detector == training_a_detector
    )


class BasicMil(LocalizationStage):
    is_heavy = True

    def inputs(self) -> Files:
        files = self.component_files(["classes", "images", "labels", *self.method.method.inputs])
        if first := self.method.first:
            files["first_boxes"] = f"{self.folder}/{first}{self.wildcards['repeat']}/boxes.parquet"
        return files

    def settings(self) -> Settings:
        method = self.method.method
        localizer = self.localizer_settings([*method.sections, "seed"])
        return {"method": method.model_dump(mode="json"), "localizer": localizer}

    def requirements(self) -> list[Requirement]:
        return self.config.requirements(Method, self.config.methods[self.method.name], self.dataset)

    @property
    def cost(self) -> Cost:
        return self.method.method.cost


class DeepMil(BasicMil):
    version = 1


class FastRcnn(SourceDetector):
    version = 1


class DetectedBoxes(LocalizationStage):
    is_heavy = True
    cost = Cost(3000, 10, 0.2)

    def inputs(self) -> Files:
        return self.component_files(["images", *self.method.method.detector_inputs])


class ChosenBoxesCoco(LocalizationStage):
    reads = ("classes", "images")

    def settings(self) -> Settings:
        return {"root": str(self.config.annotations(self.config.pictures_of(self.dataset)).root)}
