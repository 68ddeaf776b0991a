"""The stages that give results to other tools, and score what those give."""

from pathlib import Path

from boxless.workflow.stages.frames import picture_tables
from boxless.workflow.stages.stage import Files, Stage

OUTSIDE_FOLDER = "outside"  # where `boxless score` keeps other models


def outside_files(stage: Stage, name: str) -> list[Path]:
    scored = Path(stage.folder, OUTSIDE_FOLDER).glob("*/triplets.parquet")
    return [triplets.with_name(name) for triplets in sorted(scored)]


class PseudoLabels(Stage):
    def inputs(self) -> Files:
        return {"pictures": picture_tables(self)}


class OutsideRecall(Stage):
    version = 2
