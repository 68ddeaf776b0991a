"""The upper bound's labels: proposals matched to the true boxes by IoU."""

import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.grounding.candidates import candidates_of
from boxless.metrics.matching import is_own
from boxless.scene_graphs.labels.decision import Reason
from boxless.scene_graphs.labels.partition import Partition, assemble
from boxless.scene_graphs.labels.propagation import Propagation, labelled_training_pairs
from boxless.scene_graphs.labels.spans import negatives_outside_spans
from boxless.tables import (
    EXCLUSIONS,
    FRAME_KEY,
    PAIR_KEY,
    PARTITION,
    WEAK_LABELS,
    frame_positions,
    off_frames,
    on_frames,
)
from boxless.vocabulary import Vocabulary


def partition_by_truth(
    pairs: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary
) -> Partition:
    """Partition the pairs of every frame in `truth`."""
    if truth.empty:
        raise BoxlessError(
            "A supervised experiment needs boxes in the training split. It has none."
        )
    labels = truth[WEAK_LABELS.columns]
    candidates = candidates_of(labels, pairs)
    taken = is_own(candidates, truth, vocabulary)
    rows = candidates[[*PAIR_KEY, "label"]].assign(taken=taken)
    return assemble(pairs, labels, rows, {Reason.TRUE_BOX: taken})


def supervised_training_pairs(
    truth: pd.DataFrame, pairs: pd.DataFrame, frames: pd.DataFrame, vocabulary: Vocabulary
) -> Propagation:
    """Each training frame has its own labels, so nothing is carried. One with no pair is a gap."""
    matched = partition_by_truth(pairs, truth, vocabulary).pairs
    outside = negatives_outside_spans(pairs, frames)
    kept = labelled_training_pairs(PARTITION.concat([matched, outside]))
    listed = frames[frames.split == "train"]
    clips = pd.concat([on_frames(listed, kept), off_frames(listed, pairs)], ignore_index=True)
    positions = clips[FRAME_KEY].assign(position=frame_positions(clips))
    dropped = off_frames(listed, kept).assign(label=None, reason="no pair overlaps a true one")
    return Propagation(kept.drop(columns="position").merge(positions), EXCLUSIONS.concat([dropped]))
