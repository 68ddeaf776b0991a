"""For a matcher that scores the boxes at each end of a label: what to score, and where it goes."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from boxless.core.boxes import Floats, object_boxes, subject_boxes
from boxless.tables import LABEL_KEY, PAIR_KEY
from boxless.vocabulary import NO_OBJECT

# Each role's two columns of EVIDENCE.
COLUMNS = {"object": ("reliability", "score"), "subject": ("subject_reliability", "subject_score")}


class LabelEnd(NamedTuple):
    """An end is a label's object, or its subject if it has several to choose from or no object."""

    label: int
    role: str
    words: tuple[str, str, list[str]]  # the subject's class, the object's, and the predicates
    rows: NDArray[np.intp]  # [N] the label's candidates, by position
    boxes_xyxy: Floats  # [N, 4] in pixels


class Scoresheet:
    """It reads the table once, since each look at one costs as much as a label's arithmetic."""

    def __init__(self, candidates: pd.DataFrame) -> None:
        self._rows_of: Any = candidates.groupby("video").indices
        self._columns = {name: candidates[name].to_numpy() for name in [*PAIR_KEY, "label"]}
        for name in (*COLUMNS["object"], *COLUMNS["subject"]):
            self._columns[name] = np.full(len(candidates), np.nan, np.float32)
        boxes = {"object": object_boxes(candidates), "subject": subject_boxes(candidates)}
        words = candidates[["subject_class", "object_class", "predicates"]].to_numpy()
        labels: Any = candidates.groupby(LABEL_KEY).indices
        self.ends: dict[str, dict[int, list[LabelEnd]]] = {}  # by video and frame, both in order
        for (video, frame, label), rows in sorted(labels.items()):
            roles = ["object", "subject"] if np.ptp(self._columns["subject"][rows]) else ["object"]
            if words[rows[0], 1] == NO_OBJECT:
                roles = ["subject"]
            self.ends.setdefault(video, {}).setdefault(frame, []).extend(
                LabelEnd(label, role, tuple(words[rows[0]]), rows, boxes[role][rows])
                for role in roles
            )

    def enter(self, end: LabelEnd, reliability: ArrayLike, scores: ArrayLike) -> None:
        role = "object" if end.words[1] == NO_OBJECT else end.role  # whose score is the pair's
        for name, values in zip(COLUMNS[role], (reliability, scores), strict=True):
            self._columns[name][end.rows] = values

    def evidence(self, video: str) -> pd.DataFrame:
        rows = self._rows_of[video]
        return pd.DataFrame({name: column[rows] for name, column in self._columns.items()})
