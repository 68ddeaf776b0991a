"""How a frame differs from an earlier one: the camera's move, and what else has changed."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from boxless.core.boxes import Floats

WIDTH = 384  # of the copies that are compared
CELLS = 48  # on each side of a copy, over each of which noise averages out
CHANGED_LEVEL = 20  # of 255, in any colour
FEWEST_CORNERS = 10


class Change:
    def __init__(self, before: NDArray[np.uint8], now: NDArray[np.uint8]) -> None:
        """Compare two pictures [H, W, 3] of one size."""
        self._size = np.array([now.shape[1], now.shape[0]])
        small = WIDTH, max(round(WIDTH * now.shape[0] / now.shape[1]), 1)
        old, new = (cv2.resize(rgb, small, interpolation=cv2.INTER_AREA) for rgb in (before, now))
        motion = _camera_motion(old, new)
        old = cv2.warpAffine(old, motion, small, borderMode=cv2.BORDER_REPLICATE)
        cells = [
            cv2.resize(rgb, (CELLS, CELLS), interpolation=cv2.INTER_AREA) for rgb in (old, new)
        ]
        self._is_changed = cv2.absdiff(*cells).max(2) > CHANGED_LEVEL
        self._turn, self._shift = motion[:, :2], motion[:, 2] * now.shape[1] / WIDTH

    def moved(self, boxes_xyxy: Floats) -> Floats:
        """Return where boxes [N, 4] of the earlier frame lie now. They may leave the picture."""
        starts, ends = boxes_xyxy[:, :2], boxes_xyxy[:, 2:]
        centres = (starts + ends) / 2 @ self._turn.T + self._shift
        halves = (ends - starts) / 2 * np.hypot(*self._turn[0])
        return np.hstack([centres - halves, centres + halves]).astype(np.float32)

    def share_within(self, boxes_xyxy: Floats) -> Floats:
        """Return the share [N] of each box [N, 4] that has changed."""
        sums = cv2.integral(self._is_changed.astype(np.uint8))
        left, top, right, bottom = self._cells(boxes_xyxy).T
        changed = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return changed / ((right - left) * (bottom - top)).clip(min=1)

    def reach(self, box_xyxy: Floats) -> Floats:
        """Return a box [4] round the given one and each patch of change that touches it.

        A thing that was in the box, and has not moved far, lies within its reach.
        """
        left, top, right, bottom = self._cells(box_xyxy[None])[0]
        joined = self._is_changed.astype(np.uint8)
        joined[top:bottom, left:right] = 1
        _, patches = cv2.connectedComponents(joined)
        rows, columns = np.nonzero(np.isin(patches, patches[top:bottom, left:right]))
        if not len(rows):  # the box has left the picture
            return box_xyxy
        cells = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
        return cells * np.tile(self._size, 2) / CELLS

    def share_outside(self, boxes_xyxy: Floats) -> float:
        """Return the share of the picture that has changed outside all the boxes [N, 4]."""
        outside = self._is_changed.copy()
        for left, top, right, bottom in self._cells(boxes_xyxy):
            outside[top:bottom, left:right] = False
        return float(outside.mean())

    def _cells(self, boxes_xyxy: Floats) -> NDArray[np.int64]:
        cells = boxes_xyxy * CELLS / np.tile(self._size, 2)
        outward = np.hstack([np.floor(cells[:, :2]), np.ceil(cells[:, 2:])])
        return outward.clip(0, CELLS).astype(np.int64)


def _camera_motion(old: MatLike, new: MatLike) -> Floats:
    """Fit a shift, turn and zoom [2, 3] to the corners that most of the picture agrees on."""
    old_grey, new_grey = (cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) for rgb in (old, new))
    corners = cv2.goodFeaturesToTrack(old_grey, maxCorners=200, qualityLevel=0.01, minDistance=8)
    if corners is None:
        return np.eye(2, 3)
    followed, is_found, _ = cv2.calcOpticalFlowPyrLK(old_grey, new_grey, corners, corners.copy())
    if is_found.sum() < FEWEST_CORNERS:
        return np.eye(2, 3)
    motion, _ = cv2.estimateAffinePartial2D(corners[is_found > 0], followed[is_found > 0])
    return np.eye(2, 3) if motion is None else motion.astype(np.float64)
