"""In a scene, a figure uses some objects while others, of the same classes too, lie about."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boxless.core.boxes import Floats, iou
from boxless.data.demo.figure import Figure, Pose
from boxless.data.demo.palette import FLOOR, OBJECT_COLOURS, SHADOW, SHELF, SKY, WALLS, WHITE
from boxless.data.demo.props import STANDING, draw_prop
from boxless.data.demo.shapes import Drawing, block, bounds, line, moved, paint

DECOY_SPREAD = 2  # of a decoy's place, in pixels
DECOY_CLEARANCE = 12  # from any other object, so that the detector tells them apart
MOST_HIDDEN = 0.4  # the share of a decoy's box that a limb's may cover
DECOY_TRIES = 20

WIDTH, HEIGHT = 480, 270
SKIRTING, FLOOR_LEVELS, SHELF_LEVELS = 200, (216, 260), (62, 124)
IDLE_OBJECTS = 11
CLEARANCE = 14  # around an idle object, so that the detector tells it from its neighbours
MARGIN = 12
CASTINGS = 5  # figures tried for a scene with decoys, since few poses leave room for one

Shelf = tuple[float, float, float]  # left, right, level


class Decoy(NamedTuple):
    """A decoy is an idle twin of an object in use, too near the figure for boxes to tell apart.

    A person still can: a decoy stands on the floor or on a ledge, and no hand is on it.
    """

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
        for x, y in rng.normal(
            (left + right - (x1 + x2) / 2, base), DECOY_SPREAD, (DECOY_TRIES, 2)
        ):
            drawing = moved(prop, (x, base if stands else y))
            if _has_room(box := bounds(drawing), np.array(taken), limbs):
                ledge = block(SHELF, 2, box[0] - 4, box[3], box[2] + 4, box[3] + 5)
                decoys.append(Decoy(drawing, [] if stands else [ledge]))
                taken.append(box)
                break
    return decoys


def _has_room(box_xyxy: Floats, objects_xyxy: Floats, limbs_xyxy: Floats) -> bool:
    space = box_xyxy + DECOY_CLEARANCE * np.array([-1, -1, 1, 1])
    if iou(space, objects_xyxy, inclusive=False).any():
        return False
    low, high = box_xyxy[:2], box_xyxy[2:]
    covered = limbs_xyxy[:, 2:].clip(low, high) - limbs_xyxy[:, :2].clip(low, high)
    return bool(covered.prod(axis=1).max() <= MOST_HIDDEN * (high - low).prod())


@dataclass(frozen=True)
class Scene:
    room: NDArray[np.uint8]  # [H, W, 3], with all that does not move
    figure: Figure
    poses: list[Pose]  # one a frame

    def picture(self, index: int) -> NDArray[np.uint8]:
        rgb = self.room.copy()
        paint(rgb, self.poses[index].drawing)
        return rgb


def random_scene(rng: np.random.Generator, frames: int, *, decoys: bool = False) -> Scene:
    for _ in range(CASTINGS if decoys else 1):
        figure, poses = _figure_in_motion(rng, frames)
        if near := place_decoys(poses, rng) if decoys else []:
            break
    beside = [shape for decoy in near for shape in (*decoy.ledge, *decoy.drawing)]
    stage = bounds(poses[0].drawing + poses[-1].drawing + beside)
    shelves = [
        (left + rng.uniform(0, 14), right - rng.uniform(0, 14), level + rng.uniform(-8, 8))
        for left, right in ((MARGIN, stage[0] - MARGIN), (stage[2] + MARGIN, WIDTH - MARGIN))
        for level in SHELF_LEVELS
        if right - left > 75
    ]
    twins = [name for name in figure.props for _ in range(rng.integers(1, 3))]
    others = rng.choice(list(OBJECT_COLOURS), size=4 * IDLE_OBJECTS).tolist()
    idle = _scatter([*twins, *others], stage, shelves, rng)

    room = np.full((HEIGHT, WIDTH, 3), WALLS[rng.integers(len(WALLS))], np.uint8)
    room[SKIRTING - 7 : SKIRTING], room[SKIRTING:] = WHITE, FLOOR
    paint(room, _window((stage[0] + stage[2]) / 2))
    for left, right, level in shelves:
        paint(room, [block(SHELF, 2, left, level, right, level + 5)])
    standing = [decoy.drawing for decoy in near if not decoy.ledge]
    for drawing in (poses[frames // 2].drawing, *standing, *(drawing for _, drawing in idle)):
        left, _, right, bottom = bounds(drawing)
        if bottom > SKIRTING:
            paint(room, [line(SHADOW, 3.5, (left, bottom), (right, bottom))])
    for _, drawing in idle:
        paint(room, drawing)
    for decoy in near:
        paint(room, decoy.ledge + decoy.drawing)
    return Scene(room, figure, poses)


def _figure_in_motion(rng: np.random.Generator, frames: int) -> tuple[Figure, list[Pose]]:
    figure = Figure.random(rng)
    x, y, facing = rng.uniform(130, WIDTH - 130), rng.uniform(236, 256), int(rng.choice((-1, 1)))
    return figure, [figure.pose(time).moved((x, y), facing) for time in np.linspace(0, 1, frames)]


def _window(middle: float) -> Drawing:
    return [
        block(WHITE, 3, middle - 40, 22, middle + 40, 116),
        block(SKY, 1, middle - 35, 27, middle + 35, 111),
        line(WHITE, 2, (middle, 25), (middle, 113)),
        line(WHITE, 2, (middle - 37, 62), (middle + 37, 62)),
    ]


def _scatter(
    classes: Sequence[str], stage_xyxy: Floats, shelves: Sequence[Shelf], rng: np.random.Generator
) -> list[tuple[str, Drawing]]:
    """Put down the first IDLE_OBJECTS of `classes` that find room on a shelf or the floor."""
    tries = 40
    idle: list[tuple[str, Drawing]] = []
    taken = [stage_xyxy]
    for name in classes:
        drawing = moved(draw_prop(name, rng), (0, 0), facing=int(rng.choice((-1, 1))))
        box = bounds(drawing)
        floor = (MARGIN, WIDTH - MARGIN, rng.uniform(*FLOOR_LEVELS))
        surfaces = [floor] if name in STANDING else [floor, *shelves, *shelves]
        left, right, level = rng.choice(surfaces, size=tries).T
        origins = np.stack([rng.uniform(left - box[0], right - box[2]), level], axis=1)
        spaces = np.tile(origins, 2) + box + CLEARANCE * np.array([-1, -1, 1, 1])
        free = ~iou(spaces[:, None], np.array(taken), inclusive=False).any(axis=1)
        if free.any():
            idle.append((name, moved(drawing, tuple(origins[free.argmax()]))))
            taken.append(bounds(idle[-1][1]))
        if len(idle) == IDLE_OBJECTS:
            break
    return idle
