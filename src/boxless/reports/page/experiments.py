"""What the page shows of each compared experiment. A part that lacks its truth is None."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from boxless.data.vocabulary import Vocabulary
from boxless.reports.summary import headline, read_result_csv
from boxless.scene_graphs.evaluation.affinity import affinity_histogram
from boxless.scene_graphs.evaluation.ranking import has_affinity
from boxless.scene_graphs.evaluation.runs import recall_tables
from boxless.storage.tables import EXCLUSIONS, PREDICTIONS, TRUTH


@dataclass(frozen=True)
class ExperimentView:
    name: str
    settings: Mapping[str, Any]
    quality: "pd.Series[Any]"  # its row of pseudo_label_quality.csv
    recall: pd.DataFrame | None  # `headline`
    histogram: pd.DataFrame | None  # of the first seed, as are the losses
    losses: dict[str, pd.DataFrame]  # of the stages that trained
    exclusions: pd.DataFrame


def read_experiments(
    experiments: Mapping[str, Any], files: Mapping[str, Any], vocabulary: Vocabulary
) -> Iterator[ExperimentView]:
    """`files` lists paths experiment after experiment, and predictions seed after seed."""
    truth = TRUTH.read(files["truth_test"])
    predictions, teachers = iter(files["predictions"]), iter(files["teacher_losses"])
    for position, (name, settings) in enumerate(experiments.items()):
        runs = dict(
            zip(settings["seeds"], islice(predictions, len(settings["seeds"])), strict=True)
        )
        recall, histogram = _scores(runs, truth, vocabulary) if len(truth) else (None, None)
        own = files["losses"][position]
        supervised = settings["variant"] == "supervised"
        stages = {"model": own} if supervised else {"teacher": next(teachers), "student": own}
        losses = {stage: read_result_csv(path) for stage, path in stages.items()}
        yield ExperimentView(
            name=name,
            settings=settings,
            quality=read_result_csv(files["quality"][position]).iloc[-1],
            recall=recall,
            histogram=histogram,
            losses={stage: rows for stage, rows in losses.items() if len(rows)},
            exclusions=EXCLUSIONS.read(files["training_exclusions"][position]),
        )


def _scores(
    runs: dict[int, Path], truth: pd.DataFrame, vocabulary: Vocabulary
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    scored = ((seed, PREDICTIONS.read(path)) for seed, path in runs.items())
    recall = headline(recall_tables(scored, truth, vocabulary)["recall"])
    first = PREDICTIONS.read(next(iter(runs.values())))
    return recall, affinity_histogram(first, truth, vocabulary) if has_affinity(first) else None
