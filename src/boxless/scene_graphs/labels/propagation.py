"""Carrying the matches of a labelled frame to the rest of its video, by overlap."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.core.boxes import CORNERS, OBJECT_BOX, iou, object_boxes, subject_boxes
from boxless.data.media.cuts import shots_of
from boxless.grounding.candidates import CLASS_KEY, PAIR_CLASSES
from boxless.metrics.matching import several_subjects
from boxless.scene_graphs.labels.decision import Reason
from boxless.scene_graphs.labels.spans import (
    frames_outside_spans,
    may_hold_a_lost_label,
    negatives_outside_spans,
)
from boxless.tables import (
    EXCLUSIONS,
    FRAME_KEY,
    IGNORED,
    PAIR_KEY,
    POSITIVE,
    TRAINING_PAIRS,
    frame_positions,
    off_frames,
)
from boxless.vocabulary import Vocabulary

MIN_OVERLAP = 0.5
UNMATCHED = NO_SUBJECT = -1

Rows = NDArray[np.int64]


class Propagation(NamedTuple):
    pairs: pd.DataFrame  # TRAINING_PAIRS
    exclusions: pd.DataFrame  # the training frames that are not trained on


def labelled_training_pairs(partition: pd.DataFrame) -> pd.DataFrame:
    """Turn a partition into TRAINING_PAIRS. A labelled frame with no match teaches nothing."""
    pairs = partition.assign(positive=partition.partition == POSITIVE, offset=0, trust=1.0)
    has_match = pairs.groupby(FRAME_KEY).positive.transform("any")
    is_outside = pairs.reason == Reason.OUTSIDE_SPANS
    kept = pairs[(has_match | is_outside) & (pairs.partition != IGNORED)]
    return TRAINING_PAIRS.concat([kept.assign(position=frame_positions(kept), rejected=None)])


def propagate(
    partition: pd.DataFrame,
    pairs: pd.DataFrame,
    detections: pd.DataFrame,
    frames: pd.DataFrame,
    vocabulary: Vocabulary,
    weak_labels: pd.DataFrame,
    pictures: pd.DataFrame,
) -> Propagation:
    """Each frame hears from the nearest labelled one of its stretch, and of its shot in `pictures`.

    `pairs` are sorted by their key. Only the `detections` of frames without a pair are read. A
    label passes through such a frame, which then keeps its place in the clip.
    """
    outside = frames_outside_spans(frames)[FRAME_KEY]
    inside = off_frames(frames[frames.split == "train"], outside)
    listed = _with_origins(inside.assign(shot=shots_of(inside, pictures)))
    decided = partition[[*PAIR_KEY, "partition", "predicates", "reason"]]
    table = pd.concat([pairs, _lone_objects(off_frames(detections, pairs))])
    table = table.merge(listed.dropna(subset="origin")).merge(decided, how="left", on=PAIR_KEY)
    table["source"] = _widened_to_classes(table, _sources(table, vocabulary))
    table["positive"] = table.source != UNMATCHED

    # Where the matcher abstained, any pair of those classes may be the real one.
    doubt_key = ["video", "origin", *PAIR_CLASSES]
    doubted = table.assign(ignored=table.partition == IGNORED).groupby(doubt_key).ignored
    doubtful = (doubted.transform("any") & (table.offset != 0)) | (table.partition == IGNORED)
    doubtful |= may_hold_a_lost_label(table, weak_labels, frames)

    reached = table.loc[table.positive, [*FRAME_KEY, "origin", "offset"]].drop_duplicates()
    clips = reached[reached.groupby("video").frame.transform("size") >= vocabulary.min_clip_frames]
    clips = clips[FRAME_KEY].assign(trust=_trust(clips))
    kept = table[(table.subject != NO_SUBJECT) & (table.positive | ~doubtful)].merge(clips)

    predicates = table.predicates.to_numpy()
    carried: list[object] = [predicates[row] if row != UNMATCHED else [] for row in kept.source]
    kept = kept.assign(predicates=pd.Series(carried, kept.index, object))
    kept = pd.concat([kept, negatives_outside_spans(pairs, frames)])
    clips = pd.concat([clips[FRAME_KEY], outside], ignore_index=True)
    kept = kept.merge(clips.assign(position=frame_positions(clips))).sort_values(PAIR_KEY)
    # Each stage holds a part of the frames of the one before it.
    too_few = f"labels reached fewer than {vocabulary.min_clip_frames} frames of the video"
    losses = {
        "no label reached the frame": (listed, reached),
        too_few: (reached, clips),
        "no subject was detected, so the frame has no pair": (clips, kept),
    }
    exclusions = EXCLUSIONS.concat(
        off_frames(before[FRAME_KEY], after).assign(label=None, reason=reason)
        for reason, (before, after) in losses.items()
    )
    return Propagation(
        TRAINING_PAIRS.concat([kept.assign(rejected=None)]),
        exclusions.sort_values(FRAME_KEY, ignore_index=True),
    )


def _lone_objects(detections: pd.DataFrame) -> pd.DataFrame:
    """Turn detections into pairs with NO_SUBJECT."""
    names = {"detection": "object", "class_name": "object_class"}
    names |= dict(zip(CORNERS, OBJECT_BOX, strict=True))
    lone = detections[[*FRAME_KEY, *names]].rename(columns=names)
    return lone.assign(subject=np.int32(NO_SUBJECT), subject_class="")


def _trust(clips: pd.DataFrame) -> pd.Series:
    """A frame's α is 1 at the labelled one, and 0 half a clip of reached frames away."""
    clip = [clips.video, clips.origin]
    rank = clips.offset.groupby(clip).rank(method="dense")
    origin = rank.where(clips.offset == 0).groupby(clip).transform("first")
    half_span = rank.groupby(clip).transform("max") / 2
    return (1 - (rank - origin).abs() / half_span).clip(lower=0) ** 3


def _with_origins(frames: pd.DataFrame) -> pd.DataFrame:
    """Find each frame's nearest labelled one (`origin`), and its `offset` in listed frames."""
    ordered = frames.sort_values(FRAME_KEY, ignore_index=True)
    rank = ordered.groupby("video").cumcount()
    parts = [ordered.video, ordered.stretch.fillna(0), ordered.shot]
    anchors = rank.where(ordered.labelled).groupby(parts)
    before, after = anchors.ffill(), anchors.bfill()
    origin = before.where(after.isna() | (rank - before <= after - rank), after)
    return ordered[FRAME_KEY].assign(origin=origin, offset=rank - origin)


def _sources(table: pd.DataFrame, vocabulary: Vocabulary) -> Rows:
    """For each row, find the matched row on the labelled frame whose label reaches it."""
    sources = np.where(table.partition == POSITIVE, np.arange(len(table)), UNMATCHED)
    subjects, objects = subject_boxes(table), object_boxes(table)
    subject_class, object_class = (table[name].factorize()[0] for name in PAIR_CLASSES)
    paired = table.subject.to_numpy() != NO_SUBJECT

    for origin, walk in _walks(table):
        # For each track, the rows in which its pair and its object were last seen.
        last_pairs = last_objects = origin[sources[origin] != UNMATCHED]
        for rows in walk if len(last_pairs) else ():
            linked = iou(objects[rows, None], objects[last_objects], inclusive=True) > MIN_OVERLAP
            linked &= object_class[rows, None] == object_class[last_objects]
            if has_pairs := paired[rows[0]]:
                linked &= subject_class[rows, None] == subject_class[last_pairs]
            if has_pairs and several_subjects(vocabulary):
                overlaps = iou(subjects[rows, None], subjects[last_pairs], inclusive=True)
                linked &= overlaps > MIN_OVERLAP
            if not (found := linked.any(1)).any():
                continue
            sources[rows[found]] = sources[last_pairs[linked[found].argmax(1)]]
            if has_pairs:
                last_pairs = last_objects = rows[found]
            else:  # an object that two subjects share goes on in both their tracks
                row, track = linked.nonzero()
                tracks = dict.fromkeys(zip(last_pairs[track], rows[row], strict=True))
                last_pairs, last_objects = np.array(list(tracks)).T
    return sources


def _widened_to_classes(table: pd.DataFrame, sources: Rows) -> Rows:
    """A label that was matched by class takes every pair of its classes in a frame it reaches."""
    by_class = (sources != UNMATCHED) & (table.reason == Reason.BY_CLASS).to_numpy()[sources]
    leaders = table[CLASS_KEY].assign(source=np.where(by_class, sources, np.nan))
    first = leaders.groupby(CLASS_KEY).source.transform("first").fillna(UNMATCHED)
    return np.where(sources == UNMATCHED, first.to_numpy(np.int64), sources)


def _walks(table: pd.DataFrame) -> Iterator[tuple[Rows, list[Rows]]]:
    """Yield the rows of each labelled frame, with those of the frames after it, then before it."""
    offsets = table.offset.to_numpy()
    for segment in table.groupby(["video", "origin"]).indices.values():
        rows = np.asarray(segment)[offsets[segment].argsort(kind="stable")]
        frames = np.split(rows, np.flatnonzero(np.diff(offsets[rows])) + 1)
        origin = rows[offsets[rows] == 0]
        yield origin, [frame for frame in frames if offsets[frame[0]] > 0]
        yield origin, [frame for frame in reversed(frames) if offsets[frame[0]] < 0]
