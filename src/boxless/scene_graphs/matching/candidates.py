"""The pairs that a weak label could mean, and a matcher's evidence for each."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.matching.attention_table import ATTENTION
from boxless.storage.tables import EVIDENCE, FRAME_KEY, LABEL_KEY, on_frames
from boxless.vision.matcher import LabelledFrames, Matcher

PAIR_CLASSES = ["subject_class", "object_class"]
CLASS_KEY = [*FRAME_KEY, *PAIR_CLASSES]


def candidates_of(weak_labels: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """One row for each label and each pair of its classes, label after label."""
    joined = weak_labels.merge(pairs, on=CLASS_KEY)
    return joined.sort_values([*LABEL_KEY, "subject", "object"], ignore_index=True)


def class_evidence(candidates: pd.DataFrame) -> pd.DataFrame:
    """No reliability and no score, so that every label takes all its candidates."""
    return candidates.reindex(columns=EVIDENCE.columns)


def gather_evidence(
    weak_labels: pd.DataFrame,
    pairs: pd.DataFrame,
    pictures: pd.DataFrame,
    vocabulary: Vocabulary,
    matcher: Matcher,
    device: Callable[[], Any],
    progress: Path | None = None,
    files: Mapping[str, Any] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A matcher's EVIDENCE and ATTENTION."""
    pairs = on_frames(pairs, weak_labels)
    seen = candidates_of(weak_labels, pairs), pairs, pictures, vocabulary
    found, attention = matcher.ground(LabelledFrames(*seen, device, files or {}, progress))
    evidence = found.reindex(columns=EVIDENCE.columns)
    values = evidence[["reliability", "score"]].to_numpy(float)
    if matcher.has_scores and not (len(found) == len(seen[0]) and (abs(values - 0.5) <= 0.5).all()):
        raise BoxlessError(
            f"The matcher '{matcher.name}' must give every candidate a score and a reliability, "
            "from 0 to 1."
        )
    return evidence, ATTENTION.from_rows() if attention is None else attention
