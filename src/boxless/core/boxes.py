"""Boxes are arrays [..., 4] of pixel corners (x1, y1, x2, y2), and this is their arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Boxes = TypeVar("Boxes", Floats, "Tensor")

ROLES = ("subject", "object")
CORNERS = ("x1", "y1", "x2", "y2")
SUBJECT_BOX = [f"subject_{corner}" for corner in CORNERS]
OBJECT_BOX = [f"object_{corner}" for corner in CORNERS]
BOXES = [*SUBJECT_BOX, *OBJECT_BOX]

Region = tuple[int, int, int, int]  # x1, y1, x2, y2 in the picture's pixels
SQUARE_SIDE = 1.1  # times the longer side of the box within
SMALLEST_SQUARE = 64  # pixels, below which there is nothing more to see
NESTED = 0.7  # the `nesting` above which one box is a part or a double of another


def iou(a_xyxy: Floats, b_xyxy: Floats, *, inclusive: bool) -> Floats:
    """The result is the IoU [...] of boxes that broadcast against each other.

    `inclusive` counts both edge pixels (width = x2 - x1 + 1), as Action Genome's metric does.
    """
    a, b = np.asarray(a_xyxy, np.float64), np.asarray(b_xyxy, np.float64)
    edge = float(inclusive)
    overlap = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]) + edge
    shared = overlap.clip(min=0).prod(-1)
    area_a = (a[..., 2:] - a[..., :2] + edge).prod(-1)
    area_b = (b[..., 2:] - b[..., :2] + edge).prod(-1)
    return shared / np.maximum(area_a + area_b - shared, 1e-12)


def nesting(a_xyxy: Floats, b_xyxy: Floats) -> Floats:
    """Return the share [...] of the smaller box that lies in the other, of boxes that broadcast."""
    starts = np.maximum(a_xyxy[..., :2], b_xyxy[..., :2])
    ends = np.minimum(a_xyxy[..., 2:], b_xyxy[..., 2:])
    areas = ((box[..., 2:] - box[..., :2]).prod(-1) for box in (a_xyxy, b_xyxy))
    return (ends - starts).clip(min=0).prod(-1) / np.minimum(*areas).clip(min=1e-12)


def distances(subjects_xyxy: Floats, objects_xyxy: Floats) -> Floats:
    """Return the gaps [...] between boxes that broadcast, in tenths of the subject's diagonal."""
    starts = np.maximum(subjects_xyxy[..., :2], objects_xyxy[..., :2])
    ends = np.minimum(subjects_xyxy[..., 2:], objects_xyxy[..., 2:])
    diagonals = np.linalg.norm(subjects_xyxy[..., 2:] - subjects_xyxy[..., :2], axis=-1)
    return 10 * np.linalg.norm((starts - ends).clip(min=0), axis=-1) / diagonals.clip(min=1)


def enclosing(a_xyxy: Floats, b_xyxy: Floats) -> Floats:
    """The result has the smallest boxes [..., 4] that hold both."""
    corners = (
        np.minimum(a_xyxy[..., :2], b_xyxy[..., :2]),
        np.maximum(a_xyxy[..., 2:], b_xyxy[..., 2:]),
    )
    return np.concatenate(corners, axis=-1)


def grown(xyxy: Boxes, factor: float) -> Boxes:
    """The boxes [..., 4] keep their centres, and their sides become `factor` times as long."""
    return xyxy + (xyxy - xyxy[..., [2, 3, 0, 1]]) * (factor - 1) / 2


def square_round(box_xyxy: Floats, rgb: NDArray[np.uint8]) -> Region:
    """The result is a square round a box [4], moved into the picture [H, W, 3] and cut to it."""
    corners, picture = box_xyxy.reshape(2, 2), np.array(rgb.shape[1::-1])
    side = max(SQUARE_SIDE * np.ptp(corners, 0).max(), SMALLEST_SQUARE)
    size = np.minimum(np.round(side), picture)
    start = (corners.mean(0) - size / 2).clip(0, picture - size).round()
    left, top, right, bottom = np.concatenate([start, start + size]).astype(int).tolist()
    return left, top, right, bottom


def subject_boxes(pairs: pd.DataFrame) -> Floats:
    """The result has the subjects' boxes [N, 4] of any table of pairs."""
    return pairs[SUBJECT_BOX].to_numpy(np.float32, copy=True)


def object_boxes(pairs: pd.DataFrame) -> Floats:
    """The result has the objects' boxes [N, 4] of any table of pairs."""
    return pairs[OBJECT_BOX].to_numpy(np.float32, copy=True)


def unstack(pairs: pd.DataFrame, keep: Sequence[str], roles: Sequence[str] = ROLES) -> pd.DataFrame:
    """Each end of each pair gets a row, role after role: the columns to `keep`, `class_name`, and
    whichever of `detection`, the corners and `confidence` the pairs have.

    A subject with no object comes twice, under its own class.
    """
    import pandas as pd

    named = pairs["object_class"]
    pairs = pairs.assign(object_class=named.mask(named == "", pairs["subject_class"]))
    ends = []
    for role in roles:
        names = {role: "detection", f"{role}_class": "class_name"}
        names |= {f"{role}_{name}": name for name in (*CORNERS, "confidence")}
        ends.append(pairs.filter([*keep, *names]).rename(columns=names))
    return pd.concat(ends, ignore_index=True)
