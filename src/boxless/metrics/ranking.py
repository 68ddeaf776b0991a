"""Each frame's candidate triplets, scored and put in order."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.boxes import Floats
from boxless.errors import BoxlessError
from boxless.tables import FRAME_KEY, PAIR_KEY, on_frames
from boxless.vocabulary import Vocabulary

CONSTRAINTS = ("with", "semi", "no")
SEMI_THRESHOLD = 0.9
UNRANKED = np.iinfo(np.int32).max
CELLS_AT_ONCE = 1_000_000  # bounds the memory of sorting


@dataclass(frozen=True)
class Candidates:
    """Predicted pairs in key order, so that the order of rows never decides a tie."""

    pairs: pd.DataFrame
    probabilities: Floats  # [pairs, predicates]
    vocabulary: Vocabulary

    @classmethod
    def on_frames_of(
        cls, truth: pd.DataFrame, predictions: pd.DataFrame, vocabulary: Vocabulary
    ) -> Self:
        pairs = on_frames(predictions, truth).sort_values(PAIR_KEY, ignore_index=True)
        probabilities = np.array(pairs["probabilities"].tolist(), dtype=np.float32)
        if not np.isfinite(probabilities).all():
            raise BoxlessError(
                "The predictions hold probabilities that are not numbers, so training has "
                "diverged. Lower training.learning_rate."
            )
        return cls(pairs, probabilities.reshape(len(pairs), len(vocabulary.predicates)), vocabulary)

    def weights(self, affinity: bool) -> Floats:
        """The factor [pairs] that turns a pair's probabilities into scores."""
        factors = ["subject_confidence", "object_confidence", *(["affinity"] if affinity else [])]
        return self.pairs[factors].to_numpy(np.float64).prod(axis=1)

    def allowed(self, constraint: str) -> NDArray[np.bool_]:
        """The triplets [pairs, predicates] that may compete under `constraint`."""
        allowed = np.full(self.probabilities.shape, constraint == "no")
        for group, columns in self.vocabulary.group_columns:
            of_group = self.probabilities[:, columns]
            if constraint == "with" or group.exclusive:
                allowed[np.arange(len(allowed)), columns.start + of_group.argmax(axis=1)] = True
            elif constraint == "semi":
                allowed[:, columns] = of_group > SEMI_THRESHOLD
        return allowed

    def ranks(self, constraint: str, affinity: bool) -> NDArray[np.int32]:
        """Places [pairs, predicates] within the frame, from 0; UNRANKED where not allowed.

        Ties go to the lower subject, then object, then predicate.
        """
        allowed, weights = self.allowed(constraint), self.weights(affinity)
        ranks = np.empty(allowed.shape, np.int32)
        for rows in self._equal_frames:
            costs = self.probabilities[rows] * -weights[rows, None]
            if constraint != "no":
                costs = np.where(allowed[rows], costs, np.inf)
            ranks[rows] = _places(costs.reshape(len(rows), -1)).reshape(costs.shape)
        ranks[~allowed] = UNRANKED
        return ranks

    @cached_property
    def _equal_frames(self) -> list[NDArray[np.int64]]:
        """Row positions [frames, pairs] of frames with equally many pairs, which sort as one."""
        sizes = self.pairs.groupby(FRAME_KEY, sort=False).size().to_numpy()
        starts = sizes.cumsum() - sizes
        blocks: list[NDArray[np.int64]] = []
        for size in np.unique(sizes):
            rows = starts[sizes == size, None] + np.arange(size)
            step = max(1, CELLS_AT_ONCE // (size * len(self.vocabulary.predicates)))
            blocks += [rows[first : first + step] for first in range(0, len(rows), step)]
        return blocks


def _places(costs: Floats) -> NDArray[np.int32]:
    """Each finite cell's place in its row of `costs` [frames, cells]. Ties go to the first."""
    order, ordered = costs.argsort(axis=1), np.sort(costs, axis=1)
    # A stable sort takes thrice as long, and only frames with a tie need it.
    tied = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] < np.inf)).any(axis=1)
    order[tied] = costs[tied].argsort(axis=1, kind="stable")
    places = np.empty(costs.shape, np.int32)
    np.put_along_axis(places, order, np.arange(costs.shape[1], dtype=np.int32), axis=1)
    return places


def has_affinity(predictions: pd.DataFrame) -> bool:
    return bool(predictions["affinity"].notna().any())


def true_triplets(truth: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    """A row for each predicate of each true pair: `truth` (its row position), `predicate` (its
    place in the vocabulary), the frame and the two classes."""
    rows, predicates = vocabulary.multi_hot(truth["predicates"].tolist()).nonzero()
    described = truth[[*FRAME_KEY, "subject_class", "object_class"]].iloc[rows]
    return described.reset_index(drop=True).assign(truth=rows, predicate=predicates)
