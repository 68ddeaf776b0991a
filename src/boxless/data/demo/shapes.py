"""Drawings are made of one kind of rounded shape. Units are pixels, and y points down."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from boxless.core.boxes import Floats
from boxless.data.demo.palette import Colour

Point = tuple[float, float]

ZOOM = 4  # painting this much larger, then shrinking, smooths edges and slow motion


@dataclass(frozen=True)
class Shape:
    """A shape covers all within `radius` of a path, or of the polygon it closes if `filled`."""

    points: Floats  # [N, 2]
    radius: float
    colour: Colour
    filled: bool


Drawing = list[Shape]  # from back to front


def line(colour: Colour, radius: float, *points: Point) -> Shape:
    return Shape(np.array(points, float), radius, colour, filled=False)


def disc(colour: Colour, radius: float, centre: Point) -> Shape:
    return line(colour, radius, centre, centre)


def polygon(colour: Colour, radius: float, *points: Point) -> Shape:
    return Shape(np.array(points, float), radius, colour, filled=True)


def block(colour: Colour, radius: float, x1: float, y1: float, x2: float, y2: float) -> Shape:
    """The result is a rectangle that reaches these edges, with corners rounded by `radius`."""
    x1, y1, x2, y2 = x1 + radius, y1 + radius, x2 - radius, y2 - radius
    return polygon(colour, radius, (x1, y1), (x2, y1), (x2, y2), (x1, y2))


def moved(drawing: Drawing, origin: Point, facing: int = 1) -> Drawing:
    """The result is the drawing with its (0, 0) at `origin`, mirrored if `facing` is -1."""
    return [replace(shape, points=shape.points * (facing, 1) + origin) for shape in drawing]


def bounds(drawing: Sequence[Shape]) -> Floats:
    """The result is the box [4] around the drawing, as corners."""
    low = np.min([shape.points.min(0) - shape.radius for shape in drawing], axis=0)
    high = np.max([shape.points.max(0) + shape.radius for shape in drawing], axis=0)
    return np.concatenate([low, high])


def paint(rgb: NDArray[np.uint8], drawing: Drawing) -> None:
    x1, y1, x2, y2 = (bounds(drawing) + np.array([-1, -1, 2, 2])).clip(min=0).astype(int)
    patch = rgb[y1:y2, x1:x2]
    large = cv2.resize(patch, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_NEAREST)
    for shape in drawing:
        path = [np.round((shape.points - (x1, y1)) * ZOOM).astype(np.int32)]
        if shape.filled:
            cv2.fillPoly(large, path, shape.colour)
        cv2.polylines(large, path, shape.filled, shape.colour, round(2 * shape.radius * ZOOM))
    patch[:] = cv2.resize(large, patch.shape[1::-1], interpolation=cv2.INTER_AREA)
