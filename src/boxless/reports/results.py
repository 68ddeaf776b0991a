"""Reading finished experiments back."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from boxless.reports.summary import ExperimentResult
from boxless.storage.csv_files import read_result_csv

ACTION_GENOME_VIDEOS = {"train": 7464, "test": 1737}


def read_results(
    descriptions: Sequence[Mapping[str, str]], recalls: Sequence[Path], qualities: Sequence[Path]
) -> list[ExperimentResult]:
    return [
        ExperimentResult(
            **description, recall=read_result_csv(recall), label_quality=read_result_csv(quality)
        )
        for description, recall, quality in zip(descriptions, recalls, qualities, strict=True)
    ]


def is_full_action_genome(annotation_summary: Path) -> bool:
    """Within 2% of the published videos: the filters behind them are inferred, not released."""
    kept = read_result_csv(annotation_summary).set_index("split").videos
    return all(abs(kept[split] / count - 1) < 0.02 for split, count in ACTION_GENOME_VIDEOS.items())


def outside_result(name: str, recall: pd.DataFrame) -> ExperimentResult:
    return ExperimentResult(
        name=name,
        backbone="",
        variant="outside",
        detector="",
        matcher="",
        union_features="",
        recall=recall,
        label_quality=None,
    )
