"""How good a matcher's pseudo-labels are, by boxes that it never saw."""

from math import nan

import pandas as pd

from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.evaluation.matching import several_subjects, true_pairs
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


def label_quality(
    partition: pd.DataFrame,
    truth: pd.DataFrame,
    labelled_frames: pd.DataFrame,
    vocabulary: Vocabulary,
    matcher: str,
) -> pd.DataFrame:
    """One row of COLUMNS, in fractions, for the P+ of a PARTITION on the labelled frames.

    Precision is over `checked_matches`, those on frames that have any truth.
    """
    truth = on_frames(truth, labelled_frames)
    matches = on_frames(partition[partition["partition"] == POSITIVE], labelled_frames)
    row: dict[str, object] = {"matcher": matcher, "matches": len(matches)}
    if len(truth):
        checked = on_frames(matches, truth)
        links = true_pairs(checked, truth, several_subjects(vocabulary))
        row |= figures(links, len(checked), len(truth))
    return pd.DataFrame([row], columns=COLUMNS)


def quality_beside_class(
    partition: pd.DataFrame,
    weak_labels: pd.DataFrame,
    truth: pd.DataFrame,
    vocabulary: Vocabulary,
    matcher: str,
) -> pd.DataFrame:
    """The `label_quality` of matching by class, then of `partition`."""
    partitions = {"class": partition_by_class(partition[PAIRS.columns], weak_labels).pairs}
    rows = [
        label_quality(pairs, truth, weak_labels, vocabulary, name)
        for name, pairs in (partitions | {matcher: partition}).items()
    ]
    return pd.concat(rows, ignore_index=True)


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
