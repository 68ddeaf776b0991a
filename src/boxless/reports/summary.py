"""Experiments side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from pathlib import Path

import pandas as pd

from boxless.metrics.timing import FIGURES
from boxless.storage.csv_files import read_result_csv

DESCRIPTION = ["experiment", "backbone", "variant", "detector", "matcher", "union_features"]
RECALL = ["constraint", "affinity", "k", "recall", "mean_recall", "frames"]
SPREAD = ["recall_std", "mean_recall_std", "seeds"]
LABELS = ["precision", "recall", "f1"]
COLUMNS = [*DESCRIPTION, *RECALL, *SPREAD, *(f"label_{name}" for name in LABELS)]
TIMING = [*FIGURES, "frame_ap_std", "event_precision_std", "event_recall_std"]
COMPARED = [("with", 10), ("with", 50), ("no", 10), ("no", 50)]


@dataclass(frozen=True)
class ExperimentResult:
    name: str
    recall: pd.DataFrame  # recall.csv
    label_quality: pd.DataFrame | None = None  # pseudo_label_quality.csv: its matcher comes last
    backbone: str = ""
    variant: str = "outside"  # the defaults are those of a model given to `boxless score`
    detector: str = ""
    matcher: str = ""
    union_features: str = ""

    @property
    def corrections(self) -> int:
        """Count the corrections that acted on its pseudo-labels."""
        quality = self.label_quality
        return 0 if quality is None else int(quality.iloc[-1].get("corrections", 0))

    @property
    def set_up(self) -> dict[str, str]:
        return {"experiment": self.name} | {name: getattr(self, name) for name in DESCRIPTION[1:]}


def read_results(
    descriptions: Sequence[Mapping[str, str]], recalls: Sequence[Path], qualities: Sequence[Path]
) -> list[ExperimentResult]:
    """An experiment that learns from no label has none of the `qualities`."""
    quality = {file.parent.name: read_result_csv(file) for file in qualities}
    return [
        ExperimentResult(
            **description,
            recall=read_result_csv(recall),
            label_quality=quality.get(description["name"]),
        )
        for description, recall in zip(descriptions, recalls, strict=True)
    ]


def summary(
    results: Sequence[ExperimentResult],
    corloc_files: Sequence[Path] = (),
    timing_files: Sequence[Path] = (),
) -> pd.DataFrame:
    """List each experiment's recall rows with its set-up and timing, then each method's CorLoc."""
    means = {file.parent.name: read_result_csv(file).iloc[-1] for file in timing_files}
    timings = {name: mean[[*TIMING, "seeds"]] for name, mean in means.items() if mean["spans"]}
    parts = []
    for result in results:
        own = result.recall if len(result.recall) else pd.DataFrame(index=[0])
        if result.name in timings and result.variant != "outside":
            own = own.assign(**timings[result.name])
        parts.append(own.assign(**result.set_up, **_label_figures(result)))
    for file in corloc_files:
        mean = read_result_csv(file).tail(1)
        parts.append(mean.assign(experiment=file.parent.name, variant="localization"))
    rows = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    more = ["corloc", "corloc_std"] if corloc_files else []
    more += TIMING if timings else []
    if any(result.corrections for result in results):
        rows["corrections"] = (
            rows.experiment.map({r.name: r.corrections for r in results}).fillna(0).astype(int)
        )
        more.append("corrections")
    return rows.reindex(columns=COLUMNS + more)


def headline(recall: pd.DataFrame) -> pd.DataFrame:
    """Pick the rows that a model is judged by, by constraint and k: with affinity if it has any."""
    ranked = recall.sort_values("affinity", kind="stable")
    return ranked.drop_duplicates(["constraint", "k"], keep="last").set_index(["constraint", "k"])


def format_recall(name: str, recall: pd.DataFrame) -> str:
    """Lay out one model's recall.csv as a short aligned table for the terminal."""
    headings = ["experiment", *(f"{constraint} R@{k}" for constraint, k in COMPARED)]
    figures = map(mean_and_spread, headline(recall).loc[COMPARED]["recall"])
    legend = "Recall in percent, with and with no constraint; ranked by affinity where learned."
    return "\n".join([*aligned([headings, [name, *figures]]), "", legend])


def aligned(lines: Sequence[Sequence[str]]) -> list[str]:
    """Pad a table's cells, so that names stand to the left and figures to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in lines]


def mean_and_spread(mean: float, spread: float = nan, digits: int = 1) -> str:
    if isnan(mean):
        return "-"
    return f"{mean:.{digits}f}" + ("" if isnan(spread) else f" ± {spread:.{digits}f}")


def _label_figures(result: ExperimentResult) -> dict[str, float]:
    quality = result.label_quality
    return {} if quality is None else {f"label_{name}": quality[name].iloc[-1] for name in LABELS}
