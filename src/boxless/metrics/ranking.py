"""Each frame's candidate triplets are scored and put in order."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from boxless.core.boxes import Floats
from boxless.core.errors import BoxlessError
from boxless.tables import FRAME_KEY, PAIR_KEY, is_alone, pair_confidences
from boxless.vocabulary import Vocabulary

KS = (10, 20, 50, 100)
SEMI_THRESHOLD = 0.9
UNRANKED = np.iinfo(np.int32).max
CELLS_AT_ONCE = 100_000  # bounds the memory of sorting

# By constraint and affinity: the best rank that hits each of the `true_triplets`.
BestRanks = dict[tuple[str, bool], NDArray[np.int32]]


@dataclass(frozen=True)
class Candidates:
    """The predicted pairs are in key order, so that the order of rows never decides a tie."""

    pairs: pd.DataFrame
    probabilities: Floats  # [pairs, predicates]
    vocabulary: Vocabulary

    @classmethod
    def of(cls, predictions: pd.DataFrame, vocabulary: Vocabulary) -> Self:
        pairs = predictions.sort_values(PAIR_KEY, ignore_index=True)
        probabilities = np.array(pairs["probabilities"].tolist(), dtype=np.float32)
        if not np.isfinite(probabilities).all():
            raise BoxlessError(
                "The predictions hold probabilities that are not numbers, so training has "
                "diverged. Lower training.learning_rate."
            )
        return cls(pairs, probabilities.reshape(len(pairs), len(vocabulary.predicates)), vocabulary)

    def weights(self, affinity: bool) -> Floats:
        """The result is the factor [pairs] that turns a pair's probabilities into scores."""
        factor = self.pairs["affinity"].to_numpy(np.float64) if affinity else 1
        return pair_confidences(self.pairs) * factor

    def scores(self) -> Floats:
        """The scores [pairs, predicates] include the affinity, if the pairs have any."""
        return self.probabilities * self.weights(has_affinity(self.pairs))[:, None]

    def allowed(self, constraint: str) -> NDArray[np.bool_]:
        """The result flags the triplets [pairs, predicates] that may compete under `constraint`."""
        if constraint == "no":
            return self._fitting
        allowed = self._best_of_groups.copy()
        for group, columns in self.vocabulary.group_columns:
            if constraint == "semi" and not group.exclusive:
                allowed[:, columns] = self.probabilities[:, columns] > SEMI_THRESHOLD
        return allowed & self._fitting

    def ranks(self, constraint: str, affinity: bool) -> NDArray[np.int32]:
        """Places [pairs, predicates] count from 0 in the frame, or are UNRANKED if not allowed.

        Ties go to the lower subject, then object, then predicate.
        """
        allowed = self.allowed(constraint)
        of_pairs = np.count_nonzero(allowed, axis=1)
        costs = np.repeat(-self.weights(affinity), of_pairs)
        costs *= self.probabilities[allowed]
        ranks = np.full(allowed.shape, UNRANKED, np.int32)
        ranks[allowed] = _places(costs, np.bincount(self._frames, of_pairs).astype(np.int64))
        return ranks

    @cached_property
    def _fitting(self) -> NDArray[np.bool_]:
        return self.vocabulary.fitting(is_alone(self.pairs))

    @cached_property
    def _best_of_groups(self) -> NDArray[np.bool_]:
        """The result [pairs, predicates] flags each pair's first best predicate in each group."""
        best = np.zeros(self.probabilities.shape, bool)
        for _, columns in self.vocabulary.group_columns:
            fitting = np.where(self._fitting[:, columns], self.probabilities[:, columns], -1)
            best[np.arange(len(best)), columns.start + fitting.argmax(1)] = True
        return best

    @cached_property
    def _frames(self) -> NDArray[np.int64]:
        """The result is each pair's frame, from 0."""
        return np.asarray(self.pairs.groupby(FRAME_KEY, sort=False).ngroup(), np.int64)


def _places(costs: Floats, sizes: NDArray[np.int64]) -> NDArray[np.int32]:
    """Each cost gets its place in its frame, where frames of these `sizes` lie end to end.

    Frames of one size are sorted as one array.
    """
    places, starts = np.empty(len(costs), np.int32), sizes.cumsum() - sizes
    for size in np.unique(sizes[sizes > 0]):
        alike, step = starts[sizes == size], max(1, CELLS_AT_ONCE // size)
        for block in np.split(alike, range(step, len(alike), step)):
            order = _stable_order(sliding_window_view(costs, size)[block])
            places[block[:, None] + order] = np.arange(size, dtype=np.int32)
    return places


def _stable_order(costs: Floats) -> NDArray[np.intp]:
    """Each row is sorted. A stable sort takes thrice as long, so only rows with a tie get it."""
    order, ordered = costs.argsort(axis=1), np.sort(costs, axis=1)
    tied = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1)
    order[tied] = costs[tied].argsort(axis=1, kind="stable")
    return order


def has_affinity(predictions: pd.DataFrame) -> bool:
    return bool(predictions["affinity"].notna().any())


def true_triplets(truth: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    """Each predicate of each true pair gets a row: `truth` (its row position), `predicate` (its
    place in the vocabulary), the frame and the two classes."""
    rows, predicates = vocabulary.multi_hot(truth["predicates"].tolist()).nonzero()
    described = truth[[*FRAME_KEY, "subject_class", "object_class"]].iloc[rows]
    return described.reset_index(drop=True).assign(truth=rows, predicate=predicates)
