"""What the page shows of scene graphs. A part that lacks its truth is None."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from boxless.core.boxes import BOXES
from boxless.data.media.names import is_picture
from boxless.grounding.candidates import CLASS_KEY
from boxless.metrics.affinity import affinity_histogram
from boxless.metrics.comparison import compare, read_resamples
from boxless.metrics.matching import several_subjects
from boxless.metrics.ranking import has_affinity
from boxless.metrics.recall import evaluate, recall_tables
from boxless.metrics.timing import timed_frames
from boxless.reports.page.gallery import Matching
from boxless.reports.page.timeline import timelines
from boxless.reports.standings import Standings
from boxless.reports.summary import headline
from boxless.scene_graphs.audit.causes import left_out, left_out_by_truth
from boxless.scene_graphs.audit.records import LabelRecords
from boxless.scene_graphs.audit.verdicts import Verdict
from boxless.scene_graphs.audit.wording import REASON_MEANINGS, VERDICT_MEANINGS
from boxless.scene_graphs.corrections.applying import IN_WORDS
from boxless.scene_graphs.corrections.review import review_queue, reviewed_precision
from boxless.scene_graphs.settings import Thresholds
from boxless.storage.csv_files import read_result_csv
from boxless.tables import (
    EXCLUSIONS,
    FOUND_EVENTS,
    FRAMES,
    PREDICTIONS,
    RESAMPLES,
    TRUE_SPANS,
    TRUTH,
)
from boxless.vocabulary import Vocabulary


@dataclass(frozen=True)
class SceneGraphFiles:
    """Lists run experiment after experiment, and predictions seed after seed."""

    vocabulary: Path
    truth_test: Path
    frames: Path
    true_spans: Path
    timing: list[Path]
    found_events: list[Path]
    timing_resamples: list[Path]
    outside: list[Path]
    outside_resamples: list[Path]
    predictions: list[Path]
    quality: list[Path]
    losses: list[Path]
    teacher_losses: list[Path]
    training_exclusions: list[Path]
    # These are of the audited experiment, if any was trained.
    breakdown: Path | None = None
    sweep: Path | None = None
    baselines: Path | None = None


@dataclass(frozen=True)
class ExperimentView:
    name: str
    settings: Mapping[str, Any]
    recall: pd.DataFrame | None  # `headline`
    resamples: pd.DataFrame  # of recall
    histogram: pd.DataFrame | None  # of the first seed, as are the losses
    # The experiment `words` has none of these.
    quality: "pd.Series[Any] | None" = None  # its row of pseudo_label_quality.csv
    losses: dict[str, pd.DataFrame] = field(default_factory=dict)  # of the stages that trained
    exclusions: pd.DataFrame = field(default_factory=EXCLUSIONS.from_rows)

    @property
    def corrections(self) -> int:
        return 0 if self.quality is None else int(self.quality.get("corrections", 0))


def scene_graph_content(files: SceneGraphFiles, settings: Mapping[str, Any]) -> dict[str, Any]:
    views = list(_views(settings["experiments"], files, Vocabulary.read(files.vocabulary)))
    content = {
        "experiments": views,
        "outside": {csv.parent.name: headline(read_result_csv(csv)) for csv in files.outside},
        "standings": _standings(views, files),
        "timing": _timing(files),
    }
    return content | (_label_content(files, settings, views) if "audited" in settings else {})


def _label_content(
    files: SceneGraphFiles, settings: Mapping[str, Any], views: list[ExperimentView]
) -> dict[str, Any]:
    matchings = list(map(_matching, settings["matchings"]))
    records, abstains = matchings[0].records, settings["audited"]["abstains"]
    uncorrected = records.decided(records.evidence, abstains=abstains).pairs
    queue = review_queue(uncorrected, records.corrections, records.vocabulary)
    estimate = reviewed_precision(queue)
    return {
        "matchings": matchings,
        "verdicts": [_verdict_counts(each.records.labels) for each in matchings],
        "labels": len(records.labels),
        "several_subjects": several_subjects(records.vocabulary),
        "has_pictures": any(is_picture(Path(name)) for name in records.decisions.video.unique()),
        "verdict_meanings": VERDICT_MEANINGS,
        "reason_meanings": REASON_MEANINGS,
        "effects": IN_WORDS,
        "shared": {  # with the scripts
            "corrections": _shareable_rows(records.corrections),
            "estimate": {name: estimate[name] for name in ("matches", "reviewed", "right")},
            "verdicts": list(Verdict),
            "matchings": [
                {name: each[name] for name in ("experiments", "correctable")}
                for each in settings["matchings"]
            ],
        },
        "unreviewed": queue.iloc[int(estimate["reviewed"]) :],
        "untrained": dict(_untrained(matchings, views)),
        **{
            key: read_result_csv(getattr(files, key)) for key in ("sweep", "baselines", "breakdown")
        },
    }


def _timing(files: SceneGraphFiles) -> dict[str, Any] | None:
    spans = TRUE_SPANS.read(files.true_spans)
    if spans.empty or not files.timing:
        return None
    events = {file.parent.name: FOUND_EVENTS.read(file) for file in files.found_events}
    shown, is_whole = timelines(timed_frames(FRAMES.read(files.frames)), spans, events)
    tables = {file.parent.name: read_result_csv(file) for file in files.timing}
    return {"spans": len(spans), "tables": tables, "timelines": shown, "is_whole": is_whole}


def _matching(planned: Mapping[str, Any]) -> Matching:
    records = LabelRecords.read(planned["files"], Thresholds(**planned["ram"]))
    return Matching(planned["experiments"], planned["detector"], records)


def _verdict_counts(labels: pd.DataFrame) -> dict[str, int]:
    counts = labels.verdict.value_counts()
    return {name: int(counts[name]) for name in map(str, Verdict) if name in counts}


def _shareable_rows(corrections: pd.DataFrame) -> list[dict[str, Any]]:
    """Keep only those columns of the user's table that boxless reads."""
    boxes = corrections[BOXES].to_numpy(float).round(2).tolist()
    rows = corrections[["row", *CLASS_KEY, "verdict", "predicates", "review"]]
    return [
        {str(name): value for name, value in row.items()} | {"boxes": own}
        for row, own in zip(rows.to_dict("records"), boxes, strict=True)
    ]


def _standings(views: list[ExperimentView], files: SceneGraphFiles) -> Standings:
    resamples = {view.name: view.resamples for view in views}
    for name, stored in read_resamples([*files.timing_resamples, *files.outside_resamples]).items():
        resamples[name] = RESAMPLES.concat([resamples.get(name, pd.DataFrame()), stored])
    bounds = [view.name for view in views if view.settings["variant"] == "supervised"]
    return Standings(compare(resamples), bounds)


def _untrained(
    matchings: list[Matching], views: list[ExperimentView]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield what training left out, once for all experiments with the same pseudo-labels."""
    labels = matchings[0].records.decisions
    for matching in matchings:
        if own := [view for view in views if view.name in matching.experiments]:
            rows, decisions = own[0].exclusions, matching.records.decisions
            if own[0].settings["variant"] == "supervised":
                rows = left_out_by_truth(rows, decisions, labels)
            else:
                rows = left_out(rows, decisions, matching.records.detections)
            names = ", ".join(view.name for view in own)
            yield f"training {names}", rows.assign(experiment=own[0].name)


def _views(
    experiments: Mapping[str, Any], files: SceneGraphFiles, vocabulary: Vocabulary
) -> Iterator[ExperimentView]:
    truth = TRUTH.read(files.truth_test)
    predictions, teachers = iter(files.predictions), iter(files.teacher_losses)
    trained = zip(files.losses, files.quality, files.training_exclusions, strict=True)
    for name, settings in experiments.items():
        runs = {seed: next(predictions) for seed in settings["seeds"]}
        tables, histogram = _scores(runs, truth, vocabulary) if len(truth) else ({}, None)
        recall = headline(tables["recall"]) if tables else None
        resamples = tables.get("resamples", RESAMPLES.from_rows())
        view = ExperimentView(name, settings, recall, resamples, histogram)
        if settings["variant"] == "words":
            yield view
            continue
        own, quality, exclusions = next(trained)
        supervised = settings["variant"] == "supervised"
        stages = {"model": own} if supervised else {"teacher": next(teachers), "student": own}
        losses = {stage: read_result_csv(path) for stage, path in stages.items()}
        yield replace(
            view,
            quality=read_result_csv(quality).iloc[-1],
            losses={stage: rows for stage, rows in losses.items() if len(rows)},
            exclusions=EXCLUSIONS.read(exclusions),
        )


def _scores(
    runs: dict[int, Path], truth: pd.DataFrame, vocabulary: Vocabulary
) -> tuple[dict[str, pd.DataFrame], pd.DataFrame | None]:
    tables = recall_tables(
        {seed: evaluate(PREDICTIONS.read(path), truth, vocabulary) for seed, path in runs.items()}
    )
    first = PREDICTIONS.read(next(iter(runs.values())))
    return tables, affinity_histogram(first, truth, vocabulary) if has_affinity(first) else None
