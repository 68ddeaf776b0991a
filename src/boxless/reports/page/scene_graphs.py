"""What the page shows of scene graphs. A part that lacks its truth is None."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from boxless.data.vocabulary import Vocabulary
from boxless.reports.summary import headline
from boxless.scene_graphs.audit.marks import STYLES
from boxless.scene_graphs.audit.records import LabelRecords, RecordFiles
from boxless.scene_graphs.audit.verdicts import Verdict
from boxless.scene_graphs.evaluation.affinity import affinity_histogram
from boxless.scene_graphs.evaluation.ranking import has_affinity
from boxless.scene_graphs.evaluation.recall import recall_tables
from boxless.scene_graphs.settings import Thresholds
from boxless.storage.csv_files import read_result_csv
from boxless.storage.tables import EXCLUSIONS, PREDICTIONS, TRUTH


@dataclass(frozen=True)
class SceneGraphFiles(RecordFiles):
    """Lists run experiment after experiment, and predictions seed after seed."""

    breakdown: Path
    sweep: Path
    baselines: Path
    truth_test: Path
    outside: list[Path]
    predictions: list[Path]
    quality: list[Path]
    losses: list[Path]
    teacher_losses: list[Path]
    training_exclusions: list[Path]


@dataclass(frozen=True)
class ExperimentView:
    name: str
    settings: Mapping[str, Any]
    quality: "pd.Series[Any]"  # its row of pseudo_label_quality.csv
    recall: pd.DataFrame | None  # `headline`
    histogram: pd.DataFrame | None  # of the first seed, as are the losses
    losses: dict[str, pd.DataFrame]  # of the stages that trained
    exclusions: pd.DataFrame


def scene_graph_content(files: SceneGraphFiles, settings: Mapping[str, Any]) -> dict[str, Any]:
    records = LabelRecords.read(files, Thresholds(**settings["audited"]["ram"]))
    verdicts = records.labels.verdict.value_counts()
    return {
        "records": records,
        "experiments": list(_views(settings["experiments"], files, records.vocabulary)),
        "outside": {csv.parent.name: headline(read_result_csv(csv)) for csv in files.outside},
        "verdicts": {name: verdicts[name] for name in map(str, Verdict) if name in verdicts},
        "labels": len(records.labels),
        "styles": {name: asdict(style) for name, style in STYLES.items()},
        **{
            key: read_result_csv(getattr(files, key)) for key in ("sweep", "baselines", "breakdown")
        },
    }


def _views(
    experiments: Mapping[str, Any], files: SceneGraphFiles, vocabulary: Vocabulary
) -> Iterator[ExperimentView]:
    truth = TRUTH.read(files.truth_test)
    predictions, teachers = iter(files.predictions), iter(files.teacher_losses)
    for position, (name, settings) in enumerate(experiments.items()):
        runs = dict(
            zip(settings["seeds"], islice(predictions, len(settings["seeds"])), strict=True)
        )
        recall, histogram = _scores(runs, truth, vocabulary) if len(truth) else (None, None)
        own = files.losses[position]
        supervised = settings["variant"] == "supervised"
        stages = {"model": own} if supervised else {"teacher": next(teachers), "student": own}
        losses = {stage: read_result_csv(path) for stage, path in stages.items()}
        yield ExperimentView(
            name=name,
            settings=settings,
            quality=read_result_csv(files.quality[position]).iloc[-1],
            recall=recall,
            histogram=histogram,
            losses={stage: rows for stage, rows in losses.items() if len(rows)},
            exclusions=EXCLUSIONS.read(files.training_exclusions[position]),
        )


def _scores(
    runs: dict[int, Path], truth: pd.DataFrame, vocabulary: Vocabulary
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    scored = ((seed, PREDICTIONS.read(path)) for seed, path in runs.items())
    recall = headline(recall_tables(scored, truth, vocabulary)["recall"])
    first = PREDICTIONS.read(next(iter(runs.values())))
    return recall, affinity_histogram(first, truth, vocabulary) if has_affinity(first) else None
