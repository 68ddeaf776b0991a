"""The stages that decode frames, and list what was left out."""

from collections.abc import Sequence
from pathlib import Path

from boxless.core.components import Cost
from boxless.workflow.stages.annotations import Annotations
from boxless.workflow.stages.stage import Files, Memory, Settings, Stage


def picture_tables(stage: Stage, dataset: str = "") -> list[str]:
    return stage.sharded("frames/{}/pictures.parquet", dataset)


def exclusion_tables(stage: Stage, dataset: str) -> list[str]:
    skipped = stage.sharded("frames/{}/skipped.parquet", dataset)
    return [f"results/{dataset}/annotations/exclusions.parquet", *skipped]


class Frames(Stage):
    version = 4
    memory = Memory(1000, 10)
    is_heavy = True
    cost = Cost(0, 0.2)

    def settings(self) -> Settings:
        own = self.config.annotations(self.dataset)
        return own.model_dump(mode="json", include={"root", "skip_unreadable"})

    def media_folders(self) -> Sequence[Path]:
        return Annotations(self.config, self.dataset).media_folders()


class Exclusions(Stage):
    def inputs(self) -> Files:
        return {"tables": exclusion_tables(self, self.dataset)}
