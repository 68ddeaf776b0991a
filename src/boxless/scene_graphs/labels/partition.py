"""The partition of the labelled frames' pairs into P+ and P−, with a reason for everything."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from boxless.core.boxes import Flags
from boxless.grounding.candidates import CLASS_KEY, PAIR_CLASSES, candidates_of, class_evidence
from boxless.scene_graphs.labels.decision import Assignment, Reason
from boxless.scene_graphs.settings import Thresholds
from boxless.tables import (
    DECISIONS,
    IGNORED,
    LABEL_KEY,
    NEGATIVE,
    PAIR_KEY,
    PARTITION,
    POSITIVE,
    among,
    on_frames,
)


class Partition(NamedTuple):
    pairs: pd.DataFrame  # PARTITION
    labels: pd.DataFrame  # DECISIONS


def partition_by_evidence(
    pairs: pd.DataFrame,
    weak_labels: pd.DataFrame,
    evidence: pd.DataFrame,
    thresholds: Thresholds,
    *,
    abstains: bool,
) -> Partition:
    """`evidence` may have the flags that `apply_corrections` adds."""
    assignment = Assignment(evidence, abstains=abstains)
    taken, grounded, abstained = assignment.decide(thresholds)
    rows = assignment.evidence.assign(taken=taken)
    by_class = taken & rows.reliability.isna().to_numpy()
    unpinned = ~among(rows, rows[rows.pinned], LABEL_KEY)
    reasons = {
        Reason.ADDED: rows.added.to_numpy(),
        Reason.CORRECTED: rows.pinned.to_numpy(),
        Reason.NONE_FITS: rows.settled.to_numpy() & unpinned,
        Reason.RULED_OUT: rows.ruled_out.to_numpy(),
        Reason.GROUNDED: taken & grounded,
        # Propagation spreads a match by class over all its classes' pairs, the excluded ones too.
        Reason.LEFT_BY_CORRECTIONS: by_class & _beside_a_correction(rows, pairs),
        Reason.BY_CLASS: by_class,
        Reason.FELL_BACK: taken,
        Reason.ABSTAINED: abstained,
    }
    return assemble(pairs, weak_labels, rows, reasons)


def _beside_a_correction(rows: pd.DataFrame, pairs: pd.DataFrame) -> Flags:
    """Say whether a correction concerns any label of each row's frame and classes."""
    classes = rows[PAIR_KEY].merge(pairs[[*PAIR_KEY, *PAIR_CLASSES]], how="left", on=PAIR_KEY)
    return among(classes, classes[rows.ruled_out | rows.settled], CLASS_KEY)


def partition_by_class(pairs: pd.DataFrame, weak_labels: pd.DataFrame) -> Partition:
    evidence = class_evidence(candidates_of(weak_labels, pairs))
    unused = Thresholds(tau_r=0, tau_gs=0)
    return partition_by_evidence(pairs, weak_labels, evidence, unused, abstains=False)


def assemble(
    pairs: pd.DataFrame, weak_labels: pd.DataFrame, rows: pd.DataFrame, reasons: dict[Reason, Flags]
) -> Partition:
    """Make both tables from `rows`, which have each candidate's PAIR_KEY, `label` and `taken`.

    Each gets the first of `reasons` that holds, or else it was outscored or rejected.
    """
    label_matched = rows.groupby(LABEL_KEY).taken.transform("any").to_numpy(bool)
    cases = reasons | {Reason.OUTSCORED: label_matched}
    verdicts = rows.assign(reason=np.select(list(cases.values()), list(cases), Reason.REJECTED))
    # Where several verdicts concern one pair or one label, the first speaks for it.
    ranked = verdicts.assign(
        abstained=verdicts.reason == Reason.ABSTAINED, ruled_out=verdicts.reason == Reason.RULED_OUT
    ).sort_values(
        ["taken", "abstained", "ruled_out", "label"], ascending=[False, False, True, True]
    )
    matches = ranked[ranked.taken].merge(weak_labels[[*LABEL_KEY, "predicates"]], on=LABEL_KEY)

    table = on_frames(pairs, weak_labels).merge(
        ranked.drop_duplicates(PAIR_KEY)[[*PAIR_KEY, "taken", "reason"]], how="left", on=PAIR_KEY
    )
    table = table.assign(
        partition=np.select(
            [table.taken.eq(True), table.reason == Reason.ABSTAINED], [POSITIVE, IGNORED], NEGATIVE
        ),
        predicates=lists_by_pair(table, matches.explode("predicates"), "predicates"),
        labels=lists_by_pair(table, matches, "label"),
        candidate=table.reason.notna(),
        reason=table.reason.fillna(Reason.UNLABELLED.value),
    )

    by_label = ranked.groupby(LABEL_KEY).agg(reason=("reason", "first"), matches=("taken", "sum"))
    decisions = weak_labels.merge(by_label.reset_index(), how="left", on=LABEL_KEY)
    decisions = decisions.fillna({"reason": Reason.NO_CANDIDATE.value, "matches": 0})
    return Partition(PARTITION.concat([table]), DECISIONS.concat([decisions]))


def lists_by_pair(pairs: pd.DataFrame, rows: pd.DataFrame, column: str) -> pd.Series:
    """For each of `pairs`, list the distinct values of `column` in the `rows` with its key."""
    positions = pairs[PAIR_KEY].assign(position=np.arange(len(pairs)))
    found = rows[[*PAIR_KEY, column]].drop_duplicates().merge(positions, on=PAIR_KEY)
    lists: list[list[object]] = [[] for _ in range(len(pairs))]
    for position, value in zip(found.position, found[column], strict=True):
        lists[position].append(value)
    return pd.Series(lists, pairs.index, object)
