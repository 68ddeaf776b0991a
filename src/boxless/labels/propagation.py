"""Carrying the matches of a labelled frame to the rest of its video, by overlap."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.boxes import iou, object_boxes, subject_boxes
from boxless.grounding.candidates import PAIR_CLASSES
from boxless.labels.partition import IGNORED, POSITIVE
from boxless.tables import EXCLUSIONS, FRAME_KEY, PAIR_KEY, TRAINING_PAIRS
from boxless.vocabulary import Vocabulary

MIN_OVERLAP = 0.5
UNMATCHED = -1

Rows = NDArray[np.int64]


class Propagation(NamedTuple):
    pairs: pd.DataFrame  # TRAINING_PAIRS
    exclusions: pd.DataFrame  # the training frames that are not trained on


def labelled_training_pairs(partition: pd.DataFrame) -> pd.DataFrame:
    """TRAINING_PAIRS of a partition as it stands. Only frames with a match give negatives."""
    pairs = partition.assign(positive=partition.partition == POSITIVE, offset=0, trust=1.0)
    has_match = pairs.groupby(FRAME_KEY).positive.transform("any")
    return TRAINING_PAIRS.concat([pairs[has_match & (pairs.partition != IGNORED)]])


def propagate(
    partition: pd.DataFrame, pairs: pd.DataFrame, frames: pd.DataFrame, vocabulary: Vocabulary
) -> Propagation:
    """`pairs` are sorted by video and frame. Each frame hears from its nearest labelled one."""
    listed = _with_origins(frames[frames.split == "train"])
    table = pairs.merge(listed, on=FRAME_KEY)
    table = table.merge(partition[[*PAIR_KEY, "partition", "predicates"]], how="left", on=PAIR_KEY)
    table["source"] = _sources(table, vocabulary)
    table["positive"] = table.source != UNMATCHED

    # Where the matcher abstained, any pair of those classes may be the real one.
    doubt_key = ["video", "origin", *PAIR_CLASSES]
    doubted = table.assign(ignored=table.partition == IGNORED).groupby(doubt_key).ignored
    doubtful = (doubted.transform("any") & (table.offset != 0)) | (table.partition == IGNORED)
    has_match = table.groupby(FRAME_KEY).positive.transform("any")
    long_enough = (
        table.frame.where(has_match).groupby(table.video).transform("nunique")
        >= vocabulary.min_clip_frames
    )
    kept = table[has_match & long_enough & (table.positive | ~doubtful)]

    predicates = table.predicates.to_numpy()
    carried: list[object] = [predicates[row] if row != UNMATCHED else [] for row in kept.source]
    kept = kept.assign(predicates=pd.Series(carried, kept.index, object), trust=_trust(kept))
    exclusions = _exclusions(listed, table[has_match], kept, vocabulary.min_clip_frames)
    return Propagation(TRAINING_PAIRS.concat([kept]), exclusions)


def _trust(kept: pd.DataFrame) -> pd.Series:
    """From 1 at the labelled frame to 0 half a clip away, counting only the frames trained on."""
    clip = [kept.video, kept.origin]
    rank = kept.offset.groupby(clip).rank(method="dense")
    origin = rank.where(kept.offset == 0).groupby(clip).transform("first")
    half_span = rank.groupby(clip).transform("max") / 2
    return (1 - (rank - origin).abs() / half_span).clip(lower=0) ** 3


def _with_origins(frames: pd.DataFrame) -> pd.DataFrame:
    """Each frame's nearest labelled one (`origin`) and `offset` from it, in listed frames."""
    ordered = frames.sort_values(FRAME_KEY, ignore_index=True)
    rank = ordered.groupby("video").cumcount()
    anchors = rank.where(ordered.labelled).groupby(ordered.video)
    before, after = anchors.ffill(), anchors.bfill()
    origin = before.where(after.isna() | (rank - before <= after - rank), after)
    return ordered[FRAME_KEY].assign(origin=origin, offset=rank - origin)


def _sources(table: pd.DataFrame, vocabulary: Vocabulary) -> Rows:
    """For each row, the matched row on the labelled frame whose label reaches it."""
    sources = np.where(table.partition == POSITIVE, np.arange(len(table)), UNMATCHED)
    classes = table.groupby(PAIR_CLASSES).ngroup().to_numpy()
    tracked = [object_boxes(table), *[subject_boxes(table)] * (vocabulary.max_subjects > 1)]
    boxes = np.stack(tracked, axis=1)
    for origin, walk in _walks(table):
        references = origin[sources[origin] != UNMATCHED]
        for rows in walk if len(references) else ():
            overlaps = iou(boxes[rows, None], boxes[references], inclusive=True).min(-1)
            linked = (overlaps > MIN_OVERLAP) & (classes[rows, None] == classes[references])
            if (found := linked.any(1)).any():
                sources[rows[found]] = sources[references[linked[found].argmax(1)]]
                references = rows[found]
    return sources


def _walks(table: pd.DataFrame) -> Iterator[tuple[Rows, list[Rows]]]:
    """The rows of each labelled frame, with those of the frames after it, then before it."""
    offsets = table.offset.to_numpy()
    for segment in table.groupby(["video", "origin"]).indices.values():
        rows = np.asarray(segment)
        frames = np.split(rows, np.flatnonzero(np.diff(offsets[rows])) + 1)
        origin = rows[offsets[rows] == 0]
        yield origin, [frame for frame in frames if offsets[frame[0]] > 0]
        yield origin, [frame for frame in reversed(frames) if offsets[frame[0]] < 0]


def _exclusions(
    listed: pd.DataFrame, matched: pd.DataFrame, kept: pd.DataFrame, min_frames: int
) -> pd.DataFrame:
    frames = pd.MultiIndex.from_frame(listed[FRAME_KEY])
    was_matched, was_kept = (
        frames.isin(pd.MultiIndex.from_frame(rows[FRAME_KEY].drop_duplicates()))
        for rows in (matched, kept)
    )
    reason = np.where(
        was_matched,
        f"labels reached fewer than {min_frames} frames of the video",
        "no label reached the frame",
    )
    return EXCLUSIONS.concat([listed.assign(label=None, reason=reason)[~was_kept]])
