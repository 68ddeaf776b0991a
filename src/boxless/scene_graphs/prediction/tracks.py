"""Which detection of a frame is which of the frames before it.

At two frames a second, a small thing may not overlap its last box at all. So nearness decides
what may be the same thing, and overlap, features and confidence decide among those.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from boxless.core.boxes import Floats, iou
from boxless.detection.frame_proposals import FrameProposals
from boxless.scene_graphs.prediction import PATIENCE

LONGEST_COAST = 1.0  # seconds for which an unseen thing is taken to move on


class _Sighting(NamedTuple):
    time: float
    name: str
    box_xyxy: Floats  # [4]
    look: Floats  # [F] of length 1
    velocity: Floats  # [2] in pixels a second
    standing: float  # the sum of the track's confidences, in which the older count less


@dataclass
class Tracker:
    """A tracker follows one video. Its defaults are from `python -m benchmarks.events --search`."""

    reach: float = 0.2  # of a move, beyond half the box's diagonal; as a share of the picture's
    momentum: float = 0.5  # the share of its last velocity that a thing is expected to keep
    likeness: float = 2  # the power of the features' cosine
    seniority: float = 0.5  # the share of a track's standing that the next sighting keeps
    patience: float = PATIENCE

    _last: dict[int, _Sighting] = field(default_factory=dict, init=False)
    _shot: int = field(default=0, init=False)
    _unused: Iterator[int] = field(default_factory=lambda: count(1), init=False)

    def follow(self, time: float, found: FrameProposals, shot: int = 0) -> list[int]:
        """Give the track of each detection. Frames come in order, and no track leaves its shot."""
        if shot != self._shot:
            self._shot, self._last = shot, {}
        boxes, looks = found.boxes_xyxy.astype(np.float64), found.features.astype(np.float32)
        looks /= np.linalg.norm(looks, axis=1, keepdims=True).clip(min=1e-6)
        known, continued = list(self._last), {}
        if known and found.classes:
            gains = self._gains(time, found, looks)
            matches = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
            continued = {row: known[column] for row, column in matches if gains[row, column] > 0}

        tracks = [continued.get(row) or next(self._unused) for row in range(len(boxes))]
        for track, name, confidence, box, look in zip(
            tracks, found.classes, found.confidences, boxes, looks, strict=True
        ):
            velocity, standing = np.zeros(2), confidence
            if last := self._last.get(track):
                velocity = (_centres(box) - _centres(last.box_xyxy)) / (time - last.time)
                standing = confidence + self.seniority * last.standing
            self._last[track] = _Sighting(time, name, box, look, velocity, standing)
        self._last = {
            n: last for n, last in self._last.items() if time - last.time <= self.patience
        }
        return tracks

    def _gains(self, time: float, found: FrameProposals, looks: Floats) -> Floats:
        """The gains [detections, tracks] are 0 where a detection cannot continue a track."""
        seen_at, names, last_boxes, last_looks, velocities, standings = map(
            np.array, zip(*self._last.values(), strict=True)
        )
        boxes = found.boxes_xyxy[:, None]
        moves = self.momentum * velocities * np.minimum(time - seen_at, LONGEST_COAST)[:, None]
        expected = last_boxes + np.tile(moves, 2)

        diagonals = np.linalg.norm(expected[:, 2:] - expected[:, :2], axis=1)
        reach = diagonals / 2 + self.reach * np.hypot(found.width, found.height)
        nearness = 1 - np.linalg.norm(_centres(boxes) - _centres(expected), axis=2) / reach
        possible = (np.array(found.classes)[:, None] == names) & (nearness > 0)

        gains = nearness + iou(boxes, expected, inclusive=False)
        gains *= (looks @ last_looks.T).clip(min=0.1) ** self.likeness
        # A doubtful second box on a thing must not take its track, nor lend it one.
        gains *= found.confidences[:, None] * standings
        return np.where(possible, gains / (1 + time - seen_at), 0)


def _centres(boxes_xyxy: Floats) -> Floats:
    return (boxes_xyxy[..., :2] + boxes_xyxy[..., 2:]) / 2
