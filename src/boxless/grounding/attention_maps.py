"""From a prompt's attention over a picture to its reliability, and a score for each box."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.ndimage import gaussian_filter1d, zoom

from boxless.core.boxes import Floats

FINE_LEVEL, COARSE_LEVEL = 1, 2  # strides 16 and 32
RELATIVE_CUTOFF = 0.3
RELIABILITY_DECAY = 5
BOX_PADDING = 0.4
FALLOFF = 0.15
DENSITY_GAIN = 50
EPSILON = 1e-8


def fuse(levels: Sequence[Floats]) -> Floats:
    """Fuse the grids of strides 8, 16, 32 and 64 into one map [h, w] in [0, 1], at stride 16."""
    fine, coarse = (np.asarray(levels[level], np.float64) for level in (FINE_LEVEL, COARSE_LEVEL))
    low, high = min(fine.min(), coarse.min()), max(fine.max(), coarse.max())
    fine, coarse = ((grid - low) / (high - low + 1e-12) for grid in (fine, coarse))
    sigma = len(fine) / (2 * len(coarse))
    down, across = (
        _enlarging(size, source, sigma)
        for size, source in zip(fine.shape, coarse.shape, strict=True)
    )
    return (fine + down @ coarse @ across.T) / 2


def reliability(fused: Floats) -> float:
    """Measure how tightly the map [h, w] gathers: 1 for one cell, and about 0.24 for a haze."""
    peaks = _peaks(fused)
    if not peaks.any():
        return 0.0  # it points nowhere, though the formula would find no spread in it
    mass = peaks / (peaks.sum() + EPSILON)
    variance = 0.0
    for marginal in (mass.sum(axis=1), mass.sum(axis=0)):
        positions = np.arange(len(marginal))
        variance += marginal @ (positions - marginal @ positions) ** 2
    return float(np.exp(-RELIABILITY_DECAY * np.sqrt(variance) / np.hypot(*fused.shape)))


def grounding_scores(fused: Floats, boxes_xyxy: Floats, image_wh: tuple[int, int]) -> Floats:
    """Score boxes [N, 4] by their share of the map [h, w], discounted where it is spread thin."""
    peaks = _peaks(fused)
    heat = (peaks - peaks.min()) / (np.ptp(peaks) + EPSILON)
    boxes = np.asarray(boxes_xyxy, np.float64).reshape(-1, 4)
    mass = np.array([_mass_near(heat, box, image_wh) for box in boxes])
    cells = np.maximum(1, (boxes[:, 2:] - boxes[:, :2]) * heat.shape[::-1] / image_wh).prod(axis=1)
    concentration, density = mass / (heat.sum() + EPSILON), mass / cells
    return concentration / (1 + np.exp(-DENSITY_GAIN * density))


def _peaks(fused: Floats) -> Floats:
    """Set the map's faint cells to 0. A constant map has no peaks."""
    if np.ptp(fused) < EPSILON:
        return np.zeros_like(fused)
    return np.where(fused > RELATIVE_CUTOFF * fused.max(), fused, 0)


def _mass_near(heat: Floats, box_xyxy: Floats, image_wh: tuple[int, int]) -> float:
    """Sum the heat in and around a box, fading with distance from it."""
    x1, y1, x2, y2 = box_xyxy
    columns, x_gaps = _window(x1, x2, image_wh[0], heat.shape[1])
    rows, y_gaps = _window(y1, y2, image_wh[1], heat.shape[0])
    reach = max(FALLOFF * (x2 - x1 + y2 - y1), EPSILON)
    return float((heat[rows, columns] * np.exp(-np.hypot(y_gaps[:, None], x_gaps) / reach)).sum())


def _window(low: float, high: float, pixels: int, cells: int) -> tuple[slice, Floats]:
    """Return a padded box's cells along one axis, and how many pixels each lies outside the box."""
    padding = BOX_PADDING * (high - low)
    edges = low - padding, high + padding
    start, stop = (min(max(int(edge * cells / pixels), 0), cells) for edge in edges)
    # As published, the points span the padded box even where the picture's edge cuts it short.
    points = np.linspace(*edges, max(stop - start, 0))
    return slice(start, stop), np.abs(points - points.clip(low, high))


@lru_cache(64)  # a dataset has few sizes of picture
def _enlarging(size: int, source: int, sigma: float) -> Floats:
    """Return linear interpolation and then a Gaussian blur, as one matrix [size, source]."""
    resizing = zoom(np.eye(source), (size / source, 1), order=1, mode="nearest", grid_mode=True)
    return gaussian_filter1d(resizing, sigma, axis=0, mode="mirror")
