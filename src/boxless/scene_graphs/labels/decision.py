"""From stored evidence and two thresholds to matches. Cheap enough to repeat over a grid."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.core.boxes import Flags
from boxless.scene_graphs.settings import Thresholds
from boxless.tables import FRAME_KEY, LABEL_KEY, PAIR_KEY


class Reason(StrEnum):
    # Of labels, and of the pairs that they took or passed over.
    GROUNDED = "grounded"
    BY_CLASS = "matched_by_class"
    FELL_BACK = "fell_back_to_class"
    ABSTAINED = "abstained"
    REJECTED = "rejected"
    TRUE_BOX = "true_box"
    CORRECTED = "corrected"
    ADDED = "added_by_correction"
    RULED_OUT = "ruled_out"
    LEFT_BY_CORRECTIONS = "left_by_corrections"
    NONE_FITS = "no_candidate_fits"
    # Of labels only.
    NO_CANDIDATE = "no_candidate"
    # Of pairs only.
    OUTSCORED = "outscored"
    UNLABELLED = "classes_not_labelled"
    OUTSIDE_SPANS = "outside_spans"  # in the teacher's partition, which is not stored


BY_CORRECTION = [
    Reason.CORRECTED,
    Reason.ADDED,
    Reason.RULED_OUT,
    Reason.LEFT_BY_CORRECTIONS,
    Reason.NONE_FITS,
]
# Flags that corrections add to the rows of the evidence. A settled label takes its pins alone.
CORRECTION_FLAGS = ["pinned", "ruled_out", "settled", "added"]


class RowFlags(NamedTuple):
    """Each field has one flag for each row of the evidence."""

    taken: Flags  # the row's label takes the row's pair
    grounded: Flags  # the row's label was decided by score
    abstained: Flags


class Assignment:
    """The labels of each frame compete for its pairs. `evidence` is kept in rank order."""

    def __init__(self, evidence: pd.DataFrame, *, abstains: bool) -> None:
        absent = {name: False for name in CORRECTION_FLAGS if name not in evidence}
        self.evidence = ranked = evidence.assign(**absent).sort_values(
            [*FRAME_KEY, "score", "label", "subject", "object"],
            ascending=[True, True, False, True, True, True],
            ignore_index=True,
        )
        self.abstains = abstains
        self._label, self._pair, self._frame = (
            ranked.groupby(key).ngroup().to_numpy() for key in (LABEL_KEY, PAIR_KEY, FRAME_KEY)
        )
        self._object = ranked.object.to_numpy()
        self._reliability, self._score, self._subject_reliability, self._subject_score = (
            ranked[name].to_numpy(np.float32)
            for name in ("reliability", "score", "subject_reliability", "subject_score")
        )
        self._best_subject, self._own_subject = leading_subjects(ranked)
        self._pinned, ruled_out, settled, _ = (ranked[n].to_numpy(bool) for n in CORRECTION_FLAGS)
        self._open = ~(ruled_out | settled | self._any_of(self._pair, self._pinned))

    def decide(self, thresholds: Thresholds) -> RowFlags:
        # Evidence is stored in single precision, where 0.7 is less than the double 0.7.
        tau_r, tau_gs = np.float32(thresholds.tau_r), np.float32(thresholds.tau_gs)
        subject_grounded = self._subject_reliability >= tau_r
        strong = self._subject_score >= tau_gs
        has_own = self._any_of(self._label, self._own_subject & strong)
        chosen = np.where(has_own, self._own_subject, self._best_subject)
        allowed = self._open & (~subject_grounded | (chosen & strong))

        grounded = self._reliability >= tau_r
        taken = self._pinned | self._claim(allowed & grounded & (self._score >= tau_gs))
        if self.abstains:
            return RowFlags(taken, grounded, abstained=self._open & ~grounded)
        taken |= allowed & ~grounded & ~self._any_of(self._pair, taken)
        return RowFlags(taken, grounded, abstained=np.zeros_like(taken))

    def _claim(self, eligible: Flags) -> Flags:
        """Round by round, each frame's best remaining row takes its pair for its label."""
        taken = np.zeros_like(eligible)
        while len(rows := np.flatnonzero(eligible)):
            _, first, frame = np.unique(self._frame[rows], return_index=True, return_inverse=True)
            best = rows[first][frame]
            # A score for the object alone is shared by its pairs with every subject still allowed.
            same = [
                values[rows] == values[best] for values in (self._label, self._object, self._score)
            ]
            taken[rows[np.all(same, axis=0)]] = True
            eligible = (
                eligible & ~self._any_of(self._label, taken) & ~self._any_of(self._pair, taken)
            )
        return taken

    @staticmethod
    def _any_of(groups: NDArray[np.integer], flags: Flags) -> Flags:
        """Say whether any row of each row's group is flagged."""
        found = np.zeros_like(flags)
        found[groups[flags]] = True
        return found[groups]


def leading_subjects(evidence: pd.DataFrame) -> tuple[Flags, Flags]:
    """Flag the rows that have their label's best subject, and those that have its own."""
    standing = evidence.assign(subject_score=evidence.subject_score.mask(evidence.ruled_out))
    rank = standing.groupby(LABEL_KEY).subject_score.rank(method="dense", ascending=False)
    return rank.to_numpy() == 1, rank.to_numpy() == _turns(evidence)


def _turns(evidence: pd.DataFrame) -> NDArray[np.float64]:
    """Number each row's label from 1 among its twins: those with the very same evidence.

    Two people who each ride a horse give one prompt twice, and both would pick the same rider.
    """
    twins = evidence.groupby([*FRAME_KEY, "reliability", "subject_reliability"])
    return twins.label.rank(method="dense").to_numpy()
