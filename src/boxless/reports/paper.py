"""The paper's four tables from our experiments, as CSV files and as one Markdown page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from boxless.metrics.comparison import compare
from boxless.metrics.label_quality import f1
from boxless.metrics.recall import HEADLINES
from boxless.reports import departures, published
from boxless.reports.markdown import escaped, markdown_table
from boxless.reports.standings import Standings
from boxless.reports.summary import ExperimentResult, headline, mean_and_spread
from boxless.storage.atomic import write_text
from boxless.storage.csv_files import read_result_csv, write_csv

SET_UP = ["experiment", "detector", "matcher", "union_features"]
LABEL_EXPERIMENTS = {"PLA": "sttran_full", "TRKT": "trkt_sttran_full"}
SUPERVISED_NOTE = "lacks the paper's fine-tuned detector; has PALS and PAM"

Results = Mapping[str, ExperimentResult]
Row = dict[str, object]
NOT_RUN: Row = {"note": "published only"}


class Column(NamedTuple):
    heading: str
    digits: int


RECALL_FIGURES = {
    HEADLINES[constraint, k]: Column(f"{constraint.capitalize()} R@{k}", 2)
    for constraint, k in published.PROTOCOLS
} | {"seeds": Column("Seeds", 0)}
LABEL_FIGURES = {
    "matches": Column("Matches", 0),
    "true_positives": Column("True positives", 0),
    "precision": Column("Precision", 4),
    "recall_published": Column("Recall", 4),
    "f1_published": Column("F1", 4),
}
RECALL_ROWS = {
    "main": published.MAIN,
    "ablation": published.ABLATION,
    "affinity": published.AFFINITY,
}
DESCRIPTIONS = ["detector", "matcher", "union_features", "note"]
SECTIONS = {
    "main": "Main results",
    "ablation": "Ablation on STTran",
    "pseudo_labels": "Pseudo-label quality",
    "affinity": "The same weights, with and without affinity",
}


def is_full_action_genome(annotation_summary: Path) -> bool:
    """Allow 2% off the published videos, since the filters behind them were not released."""
    kept = read_result_csv(annotation_summary).set_index("split").videos
    return all(abs(kept[split] / count - 1) < 0.02 for split, count in published.VIDEOS.items())


def write_paper_tables(
    results: Sequence[ExperimentResult],
    resamples: Mapping[str, pd.DataFrame],
    folder: Path,
    *,
    full_action_genome: bool,
    dataset: str,
) -> None:
    """Write main, ablation, pseudo_labels and affinity as CSV files, and all four in tables.md.

    comparison.csv has the differences between each table's rows, from the experiments' RESAMPLES.
    The published figures, and the rows that have nothing else, need `full_action_genome`.
    """
    named = {result.name: result for result in results}
    tables = {name: _recall_table(rows, named) for name, rows in RECALL_ROWS.items()}
    tables["pseudo_labels"] = _label_table(named)
    if not full_action_genome:
        tables = {name: _without_published(table) for name, table in tables.items()}
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
    comparison = pd.concat(
        _comparison(rows, resamples).assign(table=name) for name, rows in RECALL_ROWS.items()
    )
    write_csv(comparison, folder / "comparison.csv")
    blocks = [
        f"# The pair-affinity tables on {escaped(dataset)}",
        "Recall is in percent, with and with no constraint: the mean over seeds ± their sample "
        "standard deviation. Rows are named as in the paper, where † marks its own reruns of TRKT; "
        "the last columns say what we ran.",
        "Published figures are in brackets."
        if full_action_genome
        else "This is not the full Action Genome, so the published figures are left out.",
    ]
    for name in SECTIONS:
        blocks += _section(name, tables[name], comparison[comparison["table"] == name])
    write_text("\n\n".join(filter(None, blocks)) + "\n", folder / "tables.md")


def _comparison(
    papers: Sequence[published.RecallRow], resamples: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    rows = {}
    for paper in papers:
        if (own := resamples.get(paper.experiment or "")) is not None:
            chosen = [False, True] if paper.affinity is None else [paper.affinity]
            rows[paper.method] = own[own["affinity"].isin(chosen)]
    return compare(rows)


def _recall_table(papers: Sequence[published.RecallRow], results: Results) -> pd.DataFrame:
    figures = [HEADLINES[protocol] for protocol in published.PROTOCOLS]
    rows = []
    for paper in papers:
        result = results.get(paper.experiment or "")
        ours = _our_recalls(result, paper.affinity) if result else NOT_RUN
        theirs = zip(figures, paper.recalls, strict=True)
        rows.append({"method": paper.method} | ours | {f"paper_{n}": v for n, v in theirs})
    columns = [name for n in figures for name in (n, f"{n}_std", f"paper_{n}")]
    return pd.DataFrame(rows, columns=["method", *columns, "seeds", *SET_UP, "note"])


def _our_recalls(result: ExperimentResult, affinity: bool | None) -> Row:
    recall = result.recall
    if affinity is not None:
        recall = recall[recall["affinity"] == affinity]
    shown = headline(recall).reindex(published.PROTOCOLS)
    row: Row = {**result.set_up, "seeds": int(result.recall["seeds"].iloc[0])}
    for protocol in published.PROTOCOLS:
        name = HEADLINES[protocol]
        row |= {name: shown["recall"][protocol], f"{name}_std": shown["recall_std"][protocol]}
    if result.variant == "supervised":
        row |= {"matcher": "true boxes", "note": SUPERVISED_NOTE}
    elif result.variant == "words":
        row |= {"note": f"{result.backbone} on the detector's boxes, in place of RLIPv2"}
    return row | _corrected(result.corrections)


def _corrected(corrections: int) -> Row:
    return {"note": f"used {corrections:,} corrections"} if corrections else {}


def _label_table(results: Results) -> pd.DataFrame:
    rows = []
    for paper in published.PSEUDO_LABELS:
        result = results.get(LABEL_EXPERIMENTS[paper.detections])
        ours = _our_labels(result, paper.matcher) if result else {}
        theirs = {f"paper_{figure}": getattr(paper, figure) for figure in LABEL_FIGURES}
        # Another matcher of ours may stand in the row of the paper's.
        matcher = "RAM" if paper.matcher == "groundingdino" else paper.matcher
        rows.append({"method": f"{paper.detections}, {matcher}"} | (ours or NOT_RUN) | theirs)
    columns = [name for figure in LABEL_FIGURES for name in (figure, f"paper_{figure}")]
    return pd.DataFrame(rows, columns=["method", *columns, *SET_UP, "note"])


def _our_labels(result: ExperimentResult, paper_matcher: str) -> Row:
    if result.label_quality is None or paper_matcher == "GLIP":
        return {}
    ours = result.label_quality.iloc[0 if paper_matcher == "class" else -1]
    figures = {name: ours[name] for name in ["matcher", *LABEL_FIGURES] if name in ours}
    figures["f1_published"] = f1(ours["precision"], ours["recall_published"])
    return {**result.set_up, **figures} | _corrected(ours.get("corrections", 0))


def _without_published(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[table["experiment"].notna(), ~table.columns.str.startswith("paper_")]


def _section(name: str, table: pd.DataFrame, comparison: pd.DataFrame) -> list[str]:
    is_of_recall = name in RECALL_ROWS
    standings = Standings(comparison, set(table["method"][table["note"] == SUPERVISED_NOTE]))
    departed = departures.OF_RECALL if is_of_recall else departures.OF_LABELS
    return [
        f"## {SECTIONS[name]}",
        _table(table, RECALL_FIGURES if is_of_recall else LABEL_FIGURES, standings),
        standings.legend,
        "Our defaults depart from the paper or its code as follows.",
        "\n".join(f"- {departure}" for departure in departed),
    ]


def _table(table: pd.DataFrame, figures: Mapping[str, Column], standings: Standings) -> str:
    described = [name for name in DESCRIPTIONS if table[name].notna().any()]
    headings = [column.heading for column in figures.values()]
    titles = [name.replace("_", " ").capitalize() for name in described]
    best, rows = {name: standings.best(name) for name in figures}, []
    for row in table.to_dict("records"):
        numbers = [
            _figure(row, name, column.digits, best[name]) for name, column in figures.items()
        ]
        words = ["" if pd.isna(row[name]) else escaped(str(row[name])) for name in described]
        rows.append([row["method"], *numbers, *words])
    return markdown_table(["Method", *headings, *titles], rows, len(figures))


def _figure(row: Mapping[Any, Any], name: str, digits: int, best: Sequence[str]) -> str:
    ours = mean_and_spread(row[name], row.get(f"{name}_std", float("nan")), digits)
    ours = f"**{ours}**" if row["method"] in best else ours
    paper = row.get(f"paper_{name}")
    return ours if pd.isna(paper) else f"{ours} ({paper:.{digits}f})"
