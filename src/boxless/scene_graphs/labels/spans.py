"""Spans say which pairs are unrelated: all outside them, and none that may hold a lost label."""

import numpy as np
import pandas as pd

from boxless.core.boxes import Flags
from boxless.grounding.candidates import CLASS_KEY, PAIR_CLASSES
from boxless.scene_graphs.labels.decision import Reason
from boxless.tables import FRAME_KEY, IGNORED, NEGATIVE, PARTITION, POSITIVE, on_frames

STRETCH_KEY = ["video", "stretch", *PAIR_CLASSES]
DENIED_BY_USER = [Reason.RULED_OUT, Reason.NONE_FITS]


def frames_outside_spans(frames: pd.DataFrame) -> pd.DataFrame:
    return frames[frames.outside_spans.eq(True)]


def negatives_outside_spans(pairs: pd.DataFrame, frames: pd.DataFrame) -> pd.DataFrame:
    """The `pairs` outside spans get the columns of PARTITION, and TRAINING_PAIRS' but one.

    That one is `position`, which depends on the other frames of the clip.
    """
    rows = on_frames(pairs, frames_outside_spans(frames))
    nothing: pd.Series = pd.Series([[]] * len(rows), rows.index, object)
    return rows.assign(
        partition=NEGATIVE,
        reason=Reason.OUTSIDE_SPANS.value,
        candidate=False,
        labels=nothing,
        predicates=nothing,
        positive=False,
        offset=0,
        trust=1.0,
    )


def may_hold_a_lost_label(
    pairs: pd.DataFrame, weak_labels: pd.DataFrame, frames: pd.DataFrame
) -> Flags:
    """It flags the unmatched pairs [N] of classes whose spans lack a match on that frame.

    The span says that some pair of those classes is related, so none of them is a negative.
    `pairs` have CLASS_KEY, `positive` and `reason`.
    """
    stretches = frames.loc[frames.stretch > 0, [*FRAME_KEY, "stretch"]]
    if stretches.empty:
        return np.zeros(len(pairs), bool)
    counts = weak_labels.merge(stretches).groupby([*STRETCH_KEY, "frame"]).size()
    wanted = counts.groupby(STRETCH_KEY).max().reset_index(name="wanted")
    rows = pairs[CLASS_KEY].merge(stretches, how="left").merge(wanted, how="left")
    is_short = pairs.groupby(CLASS_KEY).positive.transform("sum") < rows.wanted.to_numpy()
    return (is_short & ~pairs.positive & ~pairs.reason.isin(DENIED_BY_USER)).to_numpy(bool)


def partition_with_spans(
    partition: pd.DataFrame, pairs: pd.DataFrame, weak_labels: pd.DataFrame, frames: pd.DataFrame
) -> pd.DataFrame:
    """This is the PARTITION that a teacher learns. Only the `pairs` outside spans are read."""
    matched = partition.assign(positive=partition.partition == POSITIVE)
    sides = partition.partition.mask(may_hold_a_lost_label(matched, weak_labels, frames), IGNORED)
    parts = partition.assign(partition=sides), negatives_outside_spans(pairs, frames)
    return PARTITION.concat(parts)
