"""The stages that score localization against a target's true boxes."""

from boxless.data.reading import SPLITS
from boxless.localization.method import Method
from boxless.localization.methods import ABLATION
from boxless.workflow.stages.localization_stage import LocalizationStage
from boxless.workflow.stages.stage import Files, Settings


class ImageTruth(LocalizationStage):
    def inputs(self) -> Files:
        folder = f"results/{self.config.pictures_of(self.dataset)}/annotations"
        truth = [f"{folder}/truth_{split}.parquet" for split in SPLITS]
        return self.files(["classes", "images"]) | {"truth": truth}


class Corloc(LocalizationStage):
    version = 4

    def inputs(self) -> Files:
        boxes = self.method.run_files(self.dataset, "boxes.parquet")
        return self.files(["truth"]) | {"boxes": boxes}


class AveragePrecision(LocalizationStage):
    version = 3

    def inputs(self) -> Files:
        found = self.method.run_files(self.dataset, "detections.parquet")
        return self.files(["classes", "images", "truth"]) | {"detections": found}

    def settings(self) -> Settings:
        return {"metric": self.config.format(self.dataset).metric}


class WindowRecall(LocalizationStage):
    reads = ("images", "labels", "truth", "windows")


class Ablation(LocalizationStage):
    def inputs(self) -> Files:
        boxes = [f"{self.folder}/{name}/boxes.parquet" for name in ABLATION]
        return self.files(["truth"]) | {"boxes": boxes}

    def settings(self) -> Settings:
        methods = {name: dict(self.config.component(Method, name)) for name in ABLATION}
        return {name: list(m["schemes"]) if m["transfer"] else [] for name, m in methods.items()}
