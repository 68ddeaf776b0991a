"""The paper's four tables, from our experiments."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from boxless.metrics.label_quality import f1
from boxless.reports import published
from boxless.reports.paper_markdown import LABEL_FIGURES, recall_column, tables_page
from boxless.reports.summary import ExperimentResult, headline
from boxless.storage.atomic import write_text
from boxless.storage.csv_files import read_result_csv, write_csv

SET_UP = ["experiment", "detector", "matcher", "union_features"]
LABEL_EXPERIMENTS = {"PLA": "sttran_full", "TRKT": "trkt_sttran_full"}
SUPERVISED_NOTE = "lacks the paper's fine-tuned detector; has PALS and PAM"

Results = Mapping[str, ExperimentResult]
Row = dict[str, object]
NOT_RUN: Row = {"note": "published only"}


def is_full_action_genome(annotation_summary: Path) -> bool:
    """Within 2% of the published videos: the filters behind them are inferred, not released."""
    kept = read_result_csv(annotation_summary).set_index("split").videos
    return all(abs(kept[split] / count - 1) < 0.02 for split, count in published.VIDEOS.items())


def write_paper_tables(
    results: Sequence[ExperimentResult], folder: Path, *, full_action_genome: bool, dataset: str
) -> None:
    """Write main, ablation, pseudo_labels and affinity as CSV files, and all four in tables.md.

    The published figures, and the rows that have nothing else, need `full_action_genome`.
    """
    named = {result.name: result for result in results}
    tables = {
        "main": _recall_table(published.MAIN, named),
        "ablation": _recall_table(published.ABLATION, named),
        "pseudo_labels": _label_table(named),
        "affinity": _recall_table(published.AFFINITY, named),
    }
    if not full_action_genome:
        tables = {name: _ours_alone(table) for name, table in tables.items()}
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
    page = tables_page(tables, dataset, full_action_genome=full_action_genome)
    write_text(page, folder / "tables.md")


def _recall_table(papers: Sequence[published.RecallRow], results: Results) -> pd.DataFrame:
    figures = [recall_column(*protocol) for protocol in published.PROTOCOLS]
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
    for protocol, mean, spread in zip(
        published.PROTOCOLS, shown["recall"], shown["recall_std"], strict=True
    ):
        row |= {recall_column(*protocol): mean, f"{recall_column(*protocol)}_std": spread}
    if result.variant == "supervised":
        row |= {"matcher": "true boxes", "note": SUPERVISED_NOTE}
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
    score = f1(ours["precision"], ours["recall_published"])
    return {**result.set_up, **figures, "f1_published": score} | _corrected(
        ours.get("corrections", 0)
    )


def _ours_alone(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[table["experiment"].notna(), ~table.columns.str.startswith("paper_")]
