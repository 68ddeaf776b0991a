"""How good a matcher's pseudo-labels are, by boxes that it never saw."""

from math import nan

import pandas as pd

from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.evaluation.matching import true_pairs
from boxless.scene_graphs.labels.partition import POSITIVE
from boxless.storage.tables import on_frames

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
        links = true_pairs(checked, truth, check_subject=vocabulary.max_subjects > 1)
        true_positives = links["pair"].nunique()
        precision = true_positives / len(checked) if len(checked) else nan
        recall = links["truth"].nunique() / len(truth)
        row |= {
            "true_positives": true_positives,
            "precision": precision,
            "recall": recall,
            "f1": f1(precision, recall),
            "recall_published": true_positives / len(truth),
            "checked_matches": len(checked),
            "truths": len(truth),
        }
    return pd.DataFrame([row], columns=COLUMNS)


def f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if recall else 0.0
