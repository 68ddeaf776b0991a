"""Box arithmetic. Boxes are arrays [..., 4] of pixel corners (x1, y1, x2, y2)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

ROLES = ("subject", "object")
CORNERS = ("x1", "y1", "x2", "y2")
SUBJECT_BOX = [f"subject_{corner}" for corner in CORNERS]
OBJECT_BOX = [f"object_{corner}" for corner in CORNERS]
BOXES = [*SUBJECT_BOX, *OBJECT_BOX]


def iou(a_xyxy: Floats, b_xyxy: Floats, *, inclusive: bool) -> Floats:
    """IoU [...] of boxes that broadcast against each other.

    `inclusive` counts both edge pixels (width = x2 - x1 + 1), as Action Genome's metric does.
    """
    a, b = np.asarray(a_xyxy, np.float64), np.asarray(b_xyxy, np.float64)
    edge = float(inclusive)
    overlap = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]) + edge
    shared = overlap.clip(min=0).prod(-1)
    area_a = (a[..., 2:] - a[..., :2] + edge).prod(-1)
    area_b = (b[..., 2:] - b[..., :2] + edge).prod(-1)
    return shared / np.maximum(area_a + area_b - shared, 1e-12)


def enclosing(a_xyxy: Floats, b_xyxy: Floats) -> Floats:
    """The smallest boxes [..., 4] that hold both."""
    corners = (
        np.minimum(a_xyxy[..., :2], b_xyxy[..., :2]),
        np.maximum(a_xyxy[..., 2:], b_xyxy[..., 2:]),
    )
    return np.concatenate(corners, axis=-1)


def subject_boxes(pairs: pd.DataFrame) -> Floats:
    """The subjects' boxes [N, 4] of any table of pairs."""
    return pairs[SUBJECT_BOX].to_numpy(np.float32, copy=True)


def object_boxes(pairs: pd.DataFrame) -> Floats:
    """The objects' boxes [N, 4] of any table of pairs."""
    return pairs[OBJECT_BOX].to_numpy(np.float32, copy=True)


def unstack(pairs: pd.DataFrame, keep: Sequence[str], roles: Sequence[str] = ROLES) -> pd.DataFrame:
    """A row for each end of each pair, role after role: the columns to `keep`, `class_name`, and
    whichever of `detection`, the corners and `confidence` the pairs have."""
    import pandas as pd

    ends = []
    for role in roles:
        names = {role: "detection", f"{role}_class": "class_name"}
        names |= {f"{role}_{name}": name for name in (*CORNERS, "confidence")}
        ends.append(pairs.filter([*keep, *names]).rename(columns=names))
    return pd.concat(ends, ignore_index=True)
