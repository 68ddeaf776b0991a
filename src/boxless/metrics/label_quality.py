"""This module measures how good a matcher's pseudo-labels are, by boxes that it never saw."""

from collections.abc import Mapping
from math import nan

import pandas as pd

from boxless.metrics.matching import judges_subject, true_pairs
from boxless.tables import POSITIVE, on_frames
from boxless.vocabulary import Vocabulary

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


def label_quality(
    partitions: Mapping[str, pd.DataFrame],
    weak_labels: pd.DataFrame,
    truth: pd.DataFrame,
    vocabulary: Vocabulary,
) -> pd.DataFrame:
    """Give COLUMNS, in fractions, for the P+ of each matcher's PARTITION.

    Only labelled frames count. Precision is over `checked_matches`, on those that have any truth.
    """
    truth = on_frames(truth, weak_labels)
    rows = []
    for name, pairs in partitions.items():
        matches = on_frames(pairs[pairs["partition"] == POSITIVE], weak_labels)
        row: dict[str, object] = {"matcher": name, "matches": len(matches)}
        if len(truth):
            checked = on_frames(matches, truth)
            links = true_pairs(checked, truth, judges_subject(truth, vocabulary))
            row |= figures(links, len(checked), len(truth))
        rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS)


def figures(links: pd.DataFrame, checked: int, truths: int) -> dict[str, float]:
    """It gives the COLUMNS that need truth, from the `true_pairs` of so many `checked` matches."""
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
