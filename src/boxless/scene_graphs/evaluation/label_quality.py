"""How good a matcher's pseudo-labels are, by boxes that it never saw."""

from collections.abc import Mapping
from math import nan

import pandas as pd

from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.evaluation.matching import judges_subject, true_pairs
from boxless.scene_graphs.labels.partition import POSITIVE, partition_by_class
from boxless.storage.tables import PAIRS, on_frames

COLUMNS = [
    "matcher",
    "matches",
    "true_positives",
    "precision",
    "recall",
    "f1",
    "recall_published",
    "checked_matches",
    "truths",
]


def quality_beside_class(
    partition: pd.DataFrame,
    weak_labels: pd.DataFrame,
    truth: pd.DataFrame,
    vocabulary: Vocabulary,
    matcher: str,
    corrections: Mapping[str, int] | None = None,
) -> pd.DataFrame:
    """COLUMNS, in fractions, of matching by class and then of the P+ of a PARTITION.

    Only labelled frames count. Precision is over `checked_matches`, on those that have any truth.
    Counts of the partition's `corrections` become further columns.
    """
    truth = on_frames(truth, weak_labels)
    by_class = partition_by_class(partition[PAIRS.columns], weak_labels).pairs
    rows = []
    for name, pairs in {"class": by_class, matcher: partition}.items():
        matches = on_frames(pairs[pairs["partition"] == POSITIVE], weak_labels)
        row: dict[str, object] = {"matcher": name, "matches": len(matches)}
        if len(truth):
            checked = on_frames(matches, truth)
            links = true_pairs(checked, truth, judges_subject(truth, vocabulary))
            row |= figures(links, len(checked), len(truth))
        rows.append(row)
    counts = {name: [0] * (len(rows) - 1) + [n] for name, n in (corrections or {}).items()}
    return pd.DataFrame(rows, columns=COLUMNS).assign(**counts)


def figures(links: pd.DataFrame, checked: int, truths: int) -> dict[str, float]:
    """The COLUMNS that need truth, from the `true_pairs` of so many `checked` matches."""
    right, found = links["pair"].nunique(), links["truth"].nunique()
    precision, recall = right / checked if checked else nan, found / truths
    return {
        "true_positives": right,
        "precision": precision,
        "recall": recall,
        "f1": f1(precision, recall),
        "recall_published": right / truths,
        "checked_matches": checked,
        "truths": truths,
    }


def f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if recall else 0.0
