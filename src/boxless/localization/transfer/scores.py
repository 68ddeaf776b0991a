"""Label, contrast and area weighting of windows, and the score W that combines them.

Every sum over a window is four look-ups in an integral image. The paper's equations are lost, and
these are a reconstruction from its prose: docs/localization-methods.md gives them.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from boxless.core.boxes import Floats, grown
from boxless.localization.settings import SCHEMES
from boxless.localization.transfer.maps import ClassMap
from boxless.storage.documents import read_document, write_document

FORMAT_VERSION = 1
BINS = 10  # of a histogram of scores in [0, 1]

Cells = NDArray[np.intp]  # [N, 4]: corners on a map's grid, the far ones excluded


class Weighting(NamedTuple):
    """The thing map and the stuff map each have these three parameters."""

    alpha: float
    theta: float
    sigma: float


class Parameters(NamedTuple):
    thing: Weighting
    stuff: Weighting
    stuff_sign: int
    neighbours: int  # the K that they were learned with

    def write(self, path: Path) -> None:
        weightings = {"thing": self.thing._asdict(), "stuff": self.stuff._asdict()}
        write_document(self._asdict() | weightings, path, FORMAT_VERSION)

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = read_document(path, FORMAT_VERSION)
        thing, stuff = (Weighting(**stored.pop(name)) for name in ("thing", "stuff"))
        return cls(thing, stuff, **stored)


class WindowCues:
    """It measures windows [N, 4] on one map for the three schemes, before any parameter acts."""

    def __init__(self, class_map: ClassMap, windows: Floats) -> None:
        scores, labels, weights, nearest = class_map
        self._windows, self._shape = np.asarray(windows, np.float64), scores.shape
        cells = to_cells(self._windows, self._shape)
        area = (cells[:, 2:] - cells[:, :2]).prod(1)
        self.mean = _sums(_integral(scores * weights[labels]), cells) / area
        self.ratio = _area_ratio(nearest[labels], cells)
        bins = np.minimum((scores * BINS).astype(np.intp), BINS - 1)
        self._histograms = _integral(np.eye(BINS, dtype=bool).take(bins, 0))
        self._inside = _sums(self._histograms, cells)

    def contrast(self, theta: float) -> Floats:
        """Return χ² [N] in [0, 1] between each window's scores and its ring's; 0 with no ring."""
        outer = to_cells(grown(self._windows, theta), self._shape)
        ring = _sums(self._histograms, outer) - self._inside
        a, b = (
            counts / counts.sum(1, keepdims=True).clip(min=1) for counts in (self._inside, ring)
        )
        return ((a - b) ** 2 / (a + b).clip(min=1e-12)).sum(1) / 2 * ring.any(1)

    def weighted(self, weighting: Weighting) -> Floats:
        """Return the label, contrast and area weights [3, N]."""
        return weigh(self.mean, self.contrast(weighting.theta), self.ratio, weighting)


def weigh(mean: Floats, contrast: Floats, ratio: Floats, weighting: Weighting) -> Floats:
    return np.stack([np.exp(weighting.alpha * mean), contrast, ndtr(ratio / weighting.sigma)])


def window_terms(
    maps: tuple[ClassMap, ClassMap], windows: Floats, parameters: Parameters
) -> dict[str, Floats]:
    """Return the three weights [3, N] on the `thing` and `stuff` maps, and stuff's `sign` [1]."""
    return {
        "thing": WindowCues(maps[0], windows).weighted(parameters.thing),
        "stuff": WindowCues(maps[1], windows).weighted(parameters.stuff),
        "sign": np.array([parameters.stuff_sign], float),
    }


def combined(
    thing: Floats, stuff: Floats, sign: Floats, schemes: Collection[str] = SCHEMES
) -> Floats:
    """Combine `window_terms` into the score W [N], by all three schemes or by some."""
    used = [scheme in schemes for scheme in SCHEMES]
    return thing[used].prod(0, dtype=float) + sign * stuff[used].prod(0, dtype=float)


def to_cells(windows: Floats, shape: tuple[int, ...]) -> Cells:
    """Put windows on the grid of a map [H, W]. Each takes every cell it touches, at least one."""
    size = np.array(shape[::-1])
    near = np.floor(windows[:, :2] * size).clip(0, size - 1)
    far = np.ceil(windows[:, 2:] * size).clip(near + 1, size)
    return np.hstack([near, far]).astype(np.intp)


def _area_ratio(members: NDArray[np.bool_], cells: Cells) -> Floats:
    """Divide each window's member pixels by the area of the connected regions that they are in."""
    _, regions, stats, _ = cv2.connectedComponentsWithStats(members.astype(np.uint8))
    touched = np.zeros(len(cells))
    x1, y1, x2, y2 = cells.T.copy()
    for region, (x, y, width, height, area) in enumerate(stats[1:].tolist(), 1):
        near = np.flatnonzero((x1 < x + width) & (x2 > x) & (y1 < y + height) & (y2 > y))
        own = _integral(regions[y : y + height, x : x + width] == region)
        within = (cells[near] - (x, y, x, y)).clip(0, (width, height, width, height))
        touched[near] += area * (_sums(own, within) > 0)
    return _sums(_integral(members), cells) / touched.clip(min=1)


def _integral(values: NDArray[Any]) -> NDArray[Any]:
    """Return the integral image [H + 1, W + 1, ...] of flags or numbers [H, W, ...]."""
    return cv2.integral(values.astype(np.uint8 if values.dtype == bool else np.float64))


def _sums(integral: NDArray[Any], cells: Cells) -> NDArray[Any]:
    x1, y1, x2, y2 = cells.T
    stride, flat = integral.shape[1], integral.reshape(-1, *integral.shape[2:])
    top, bottom = y1 * stride, y2 * stride
    # `take` on one axis is several times quicker than indexing on two.
    a, b, c, d = (flat.take(at, 0) for at in (bottom + x2, top + x2, bottom + x1, top + x1))
    return a - b - c + d
