"""The pairs that a weak label could mean."""

import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.tables import EVIDENCE, FRAME_KEY, LABEL_KEY

PAIR_CLASSES = ["subject_class", "object_class"]
CLASS_KEY = [*FRAME_KEY, *PAIR_CLASSES]


def require_labels(weak_labels: pd.DataFrame) -> None:
    if weak_labels.empty:
        raise BoxlessError(
            "No training video has a label that holds, so there is nothing to learn. Label some "
            "videos of the split train, or ask for the experiment words, which needs no training."
        )


def candidates_of(weak_labels: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each label and each pair of its classes, label after label."""
    joined = weak_labels.merge(pairs, on=CLASS_KEY)
    return joined.sort_values([*LABEL_KEY, "subject", "object"], ignore_index=True)


def class_evidence(candidates: pd.DataFrame) -> pd.DataFrame:
    """This evidence has no reliability and no score, so every label takes all its candidates."""
    return candidates.reindex(columns=EVIDENCE.columns)
