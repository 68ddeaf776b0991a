"""The paper's tables as one Markdown page."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from boxless.reports import departures
from boxless.reports.markdown import escaped, table_row
from boxless.reports.published import PROTOCOLS
from boxless.reports.summary import mean_and_spread


class Column(NamedTuple):
    heading: str
    digits: int


class Section(NamedTuple):
    title: str
    figures: Mapping[str, Column]
    departures: tuple[str, ...]


def recall_column(constraint: str, k: int) -> str:
    return f"{constraint}_r{k}"


RECALL_FIGURES = {
    recall_column(constraint, k): Column(f"{constraint.capitalize()} R@{k}", 2)
    for constraint, k in PROTOCOLS
} | {"seeds": Column("Seeds", 0)}
LABEL_FIGURES = {
    "matches": Column("Matches", 0),
    "true_positives": Column("True positives", 0),
    "precision": Column("Precision", 4),
    "recall_published": Column("Recall", 4),
    "f1_published": Column("F1", 4),
}
DESCRIPTIONS = ["detector", "matcher", "union_features", "note"]

_OF_RECALL = departures.MATCHING + departures.MODEL + departures.TRAINING + departures.SCORING
SECTIONS = {
    "main": Section("Main results", RECALL_FIGURES, _OF_RECALL),
    "ablation": Section("Ablation on STTran", RECALL_FIGURES, _OF_RECALL),
    "pseudo_labels": Section(
        "Pseudo-label quality", LABEL_FIGURES, departures.MATCHING + departures.LABEL_COUNTING
    ),
    "affinity": Section("The same weights, with and without affinity", RECALL_FIGURES, _OF_RECALL),
}


def tables_page(
    tables: Mapping[str, pd.DataFrame], dataset: str, *, full_action_genome: bool
) -> str:
    blocks = [
        f"# The pair-affinity tables on {escaped(dataset)}",
        "Recall is in percent, with and with no constraint: the mean over seeds ± their sample "
        "standard deviation. Rows are named as in the paper, where † marks its own reruns of TRKT; "
        "the last columns say what we ran.",
        "Published figures are in brackets."
        if full_action_genome
        else "This is not the full Action Genome, so the published figures are left out.",
    ]
    for name, table in tables.items():
        section = SECTIONS[name]
        blocks += [
            f"## {section.title}",
            _table(table, section.figures),
            "Our defaults depart from the paper or its code as follows.",
            "\n".join(f"- {departure}" for departure in section.departures),
        ]
    return "\n\n".join(blocks) + "\n"


def _table(table: pd.DataFrame, figures: Mapping[str, Column]) -> str:
    described = [name for name in DESCRIPTIONS if table[name].notna().any()]
    headings = [column.heading for column in figures.values()]
    lines = [
        table_row(
            ["Method", *headings, *(name.replace("_", " ").capitalize() for name in described)]
        ),
        table_row(["---", *["---:"] * len(figures), *["---"] * len(described)]),
    ]
    for row in table.to_dict("records"):
        numbers = [_figure(row, name, column.digits) for name, column in figures.items()]
        words = ["" if pd.isna(row[name]) else escaped(str(row[name])) for name in described]
        lines.append(table_row([row["method"], *numbers, *words]))
    return "\n".join(lines)


def _figure(row: Mapping[Any, Any], name: str, digits: int) -> str:
    ours = mean_and_spread(row[name], row.get(f"{name}_std", float("nan")), digits)
    paper = row.get(f"paper_{name}")
    return ours if pd.isna(paper) else f"{ours} ({paper:.{digits}f})"
