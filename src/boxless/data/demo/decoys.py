"""Decoys are idle twins of the objects in use, too near the figure for boxes to tell apart.

A person still can: a decoy stands on the floor or on a ledge, and no hand is on it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from boxless.core.boxes import Floats, iou
from boxless.data.demo.figure import Pose
from boxless.data.demo.palette import SHELF
from boxless.data.demo.props import STANDING, draw_prop
from boxless.data.demo.shapes import Drawing, block, bounds, moved

SPREAD = 2  # of a decoy's place, in pixels
CLEARANCE = 12  # from any other object, so that the detector tells them apart
MOST_HIDDEN = 0.4  # the share of a decoy's box that a limb's may cover
TRIES = 20


class Decoy(NamedTuple):
    drawing: Drawing
    ledge: Drawing  # empty on the floor


def place_decoys(poses: Sequence[Pose], rng: np.random.Generator) -> list[Decoy]:
    """Each lies about opposite its twin, across the figure's box, if there is room for it."""
    pose = poses[len(poses) // 2]
    left, _, right, _ = bounds(pose.body)
    limbs = np.array([bounds([shape]) for shape in pose.body])
    ends = zip(poses[0].uses, poses[-1].uses, strict=True)
    taken = [bounds(first.drawing + last.drawing) for first, last in ends]
    decoys = []
    for use in pose.uses:
        x1, _, x2, base = bounds(use.drawing)
        prop, stands = draw_prop(use.class_name, rng), use.class_name in STANDING
        for x, y in rng.normal((left + right - (x1 + x2) / 2, base), SPREAD, (TRIES, 2)):
            drawing = moved(prop, (x, base if stands else y))
            if _has_room(box := bounds(drawing), np.array(taken), limbs):
                ledge = block(SHELF, 2, box[0] - 4, box[3], box[2] + 4, box[3] + 5)
                decoys.append(Decoy(drawing, [] if stands else [ledge]))
                taken.append(box)
                break
    return decoys


def _has_room(box_xyxy: Floats, objects_xyxy: Floats, limbs_xyxy: Floats) -> bool:
    space = box_xyxy + CLEARANCE * np.array([-1, -1, 1, 1])
    if iou(space, objects_xyxy, inclusive=False).any():
        return False
    low, high = box_xyxy[:2], box_xyxy[2:]
    covered = limbs_xyxy[:, 2:].clip(low, high) - limbs_xyxy[:, :2].clip(low, high)
    return bool(covered.prod(axis=1).max() <= MOST_HIDDEN * (high - low).prod())
