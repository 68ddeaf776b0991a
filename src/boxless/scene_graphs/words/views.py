"""A view is SigLIP's vector of the square round a subject. It does not depend on any word.

Views are stored as proposals are: a frame's boxes are its viewed subjects, with no pairs.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logsumexp

from boxless.core.boxes import Flags, Floats, iou
from boxless.detection.features import Features
from boxless.detection.frame_proposals import FrameProposals, TabulatedFrames
from boxless.detection.shard import read_proposals
from boxless.storage.named_rows import name_of
from boxless.storage.shards import in_shard

SAME_BOX_IOU = 0.7  # a box that is so like a surer one shares its view
SAME_SUBJECT_IOU = 0.2  # a subject may have moved this far since the last frame
NEIGHBOURS = 3  # frames to either side, whose views count as a frame's own do


class Viewing(Features):
    """These `features` are views."""

    def load(self) -> Any:
        from boxless.detection.siglip import Viewer

        return Viewer(self.model)


def subjects_to_view(frame: FrameProposals) -> FrameProposals:
    """Keep only the distinct boxes that are the subject of some pair."""
    rows: list[int] = []
    for row in np.unique(frame.subjects):
        overlaps = iou(frame.boxes_xyxy[rows], frame.boxes_xyxy[row], inclusive=False)
        if overlaps.max(initial=0) <= SAME_BOX_IOU:
            rows.append(row)
    names, none = [frame.classes[row] for row in rows], np.empty(0, np.intp)
    boxes = names, names, frame.confidences[rows], frame.boxes_xyxy[rows], none, none
    return FrameProposals(frame.video, frame.frame, frame.width, frame.height, *boxes)


def with_neighbours(shot: Iterable[FrameProposals]) -> Iterator[FrameProposals]:
    """Give each subject its views [N, 2 × NEIGHBOURS + 1, D] in the frames round it too.

    A view is all zeros where the subject was not seen.
    """
    padding: list[FrameProposals | None] = [None] * NEIGHBOURS
    window = deque(padding, maxlen=2 * NEIGHBOURS + 1)
    for latest in chain(shot, padding):
        window.append(latest)
        if len(window) == window.maxlen and (now := window[NEIGHBOURS]):
            frames = list(window)
            before, after = frames[:NEIGHBOURS][::-1], frames[NEIGHBOURS + 1 :]
            views = [now.features, *_followed(now, before), *_followed(now, after)]
            yield now._replace(features=np.stack(views, 1))


def fits_of(boxes_xyxy: Floats, frame: FrameProposals, questions: Floats) -> Floats:
    """Give the fit [N, Q] of each subject's box [N, 4] to questions [Q, D], as log-odds.

    The odds are averaged over its views, so that one clear view outweighs several from behind.
    """
    fits = np.zeros((len(boxes_xyxy), len(questions)), np.float32)
    if frame.classes:
        is_seen = frame.features.any(2, keepdims=True)
        each = frame.features.astype(np.float32) @ questions.T
        pooled = logsumexp(each, axis=1, b=is_seen / is_seen.sum(1, keepdims=True))
        rows, is_near = _nearest(frame, boxes_xyxy)
        fits[is_near] = pooled[rows[is_near]]
    return fits


def with_views(
    pairs: pd.DataFrame, shards: Sequence[Path], frames: pd.DataFrame
) -> Iterator[tuple[pd.DataFrame, Iterable[FrameProposals]]]:
    """Yield each video's pairs, and the stored views of its FRAMES `with_neighbours`, one by one.

    The frames have a `shot`. A model that has no views has no `shards`.
    """
    if not shards:
        yield from ((own, ()) for _, own in pairs.groupby("video"))
    rows_of, frames_of = pairs.groupby("video").indices, frames.groupby("video").indices
    for shard in shards:
        stored = read_proposals(shard)
        for video in (name for name in rows_of if in_shard(str(name), shard.name)):
            yield pairs.iloc[rows_of[video]], _views_of(frames.iloc[frames_of[video]], stored)


def _views_of(frames: pd.DataFrame, stored: TabulatedFrames) -> Iterator[FrameProposals]:
    for _, shot in frames.sort_values("frame").groupby("shot"):
        yield from with_neighbours(stored[n] for n in map(name_of, shot["video"], shot["frame"]))


def _followed(now: FrameProposals, others: Iterable[FrameProposals | None]) -> Iterator[Floats]:
    """Follow a frame's subjects from each other frame to the next, and yield their views [N, D]."""
    boxes = now.boxes_xyxy.copy()
    for other in others:
        views = np.zeros_like(now.features)
        if other and other.classes and now.classes:
            rows, is_near = _nearest(other, boxes)
            views[is_near] = other.features[rows[is_near]]
            boxes[is_near] = other.boxes_xyxy[rows[is_near]]
        yield views


def _nearest(frame: FrameProposals, boxes_xyxy: Floats) -> tuple[NDArray[np.intp], Flags]:
    """Give the subject [N] that overlaps each box [N, 4] most, and whether that is enough."""
    overlaps = iou(boxes_xyxy[:, None], frame.boxes_xyxy, inclusive=False)
    return overlaps.argmax(1), overlaps.max(1) >= SAME_SUBJECT_IOU
