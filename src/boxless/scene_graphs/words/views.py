"""A view is SigLIP's vector of the square round a subject. It does not depend on any word.

Views are stored as proposals are: a frame's boxes are its viewed subjects, with no pairs.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boxless.core.boxes import Floats, iou, subject_boxes
from boxless.detection.features import Features
from boxless.detection.frame_proposals import FrameProposals
from boxless.detection.shard import read_proposals
from boxless.storage.named_rows import name_of
from boxless.storage.shards import in_shard

SAME_BOX_IOU = 0.7  # a box that is so like a surer one shares its view
SAME_SUBJECT_IOU = 0.2  # a subject may have moved this far since the last frame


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


def averaged(shot: Iterable[FrameProposals]) -> Iterator[FrameProposals]:
    """Average each view with those of its subject in the frames before and after."""
    frames = iter(shot)
    before, now = None, next(frames, None)
    while now:
        after = next(frames, None)
        if now.classes:
            near = [_nearest(each, now.boxes_xyxy) for each in (before, now, after) if each]
            counts = np.sum([each.any(1) for each in near], axis=0).clip(min=1)
            yield now._replace(features=sum(near) / counts[:, None])
        else:
            yield now
        before, now = now, after


def views_of(pairs: pd.DataFrame, frames: Mapping[int, FrameProposals]) -> Floats:
    """Give the view [N, D] of each pair's subject, from one video's `frames` of views."""
    width = max((frame.features.shape[1] for frame in frames.values()), default=0)
    views, boxes = np.zeros((len(pairs), width), np.float32), subject_boxes(pairs)
    rows_of: Any = pairs.groupby("frame").indices
    for frame, rows in rows_of.items():
        if frame in frames:
            views[rows] = _nearest(frames[frame], boxes[rows])
    return views


def stored_views(
    shards: Sequence[Path], frames: pd.DataFrame
) -> Iterator[tuple[str, dict[int, FrameProposals]]]:
    """Yield each video of FRAMES that have a `shot`, with its averaged views by frame."""
    videos = dict(list(frames.sort_values("frame").groupby("video")))
    for shard in shards:
        stored = read_proposals(shard)
        for video in (str(name) for name in videos if in_shard(str(name), shard.name)):
            listed = zip(videos[video]["shot"], videos[video]["frame"], strict=True)
            shots = (
                averaged(stored[name_of(video, frame)] for _, frame in shot)
                for _, shot in groupby(listed, lambda each: each[0])
            )
            yield video, {frame.frame: frame for shot in shots for frame in shot}


def _nearest(frame: FrameProposals, boxes_xyxy: Floats) -> Floats:
    """Give each box [N, 4] the view [N, D] that overlaps it most, or zeros if none is near."""
    if not frame.classes:
        return np.zeros((len(boxes_xyxy), 1), np.float32)
    overlaps = iou(boxes_xyxy[:, None], frame.boxes_xyxy, inclusive=False)
    is_near = overlaps.max(1, keepdims=True) >= SAME_SUBJECT_IOU
    return np.where(is_near, frame.features[overlaps.argmax(1)], 0).astype(np.float32)
