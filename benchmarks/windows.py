"""Window scores: 1,000 windows for one class, on a picture's thing and stuff maps.

The maps are smooth random fields, at the size that the workflow uses.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.special import ndtr

from benchmarks.harness import Bench, Result, require, timed
from boxless.data.fitting import MASK_SIDE
from boxless.localization.transfer.maps import ClassMap
from boxless.localization.transfer.scores import (
    BINS,
    Parameters,
    Weighting,
    combined,
    to_cells,
    window_terms,
)

WINDOWS, CLASSES, PICTURES = 1000, 15, 10
WEIGHTING = Weighting(alpha=1.0, theta=1.7, sigma=0.4)


def measure(bench: Bench) -> Iterator[Result]:
    random = np.random.default_rng(0)
    count = 1 if bench.small else PICTURES
    pictures = [(random_map(random), random_map(random)) for _ in range(count)]
    windows = np.sort(random.random((WINDOWS, 2, 2)), axis=1).reshape(WINDOWS, 4)
    parameters = Parameters(WEIGHTING, WEIGHTING, stuff_sign=-1, neighbours=3)

    baseline, expected = timed(
        lambda: [
            plain_term(thing, windows) - plain_term(stuff, windows) for thing, stuff in pictures
        ]
    )
    seconds, found = timed(
        lambda: [combined(**window_terms(maps, windows, parameters)) for maps in pictures]
    )
    error = np.abs(np.array(found) - expected).max()
    require(error < 1e-9, f"scores differ by {error}")
    agreement = f"{1000 * seconds / count:.1f} ms a picture, scores within {error:.1e}"
    yield Result("windows", baseline / count, seconds / count, "cpu", agreement)


def random_map(random: np.random.Generator) -> ClassMap:
    fields = cv2.resize(random.normal(0, 3, (12, 12, CLASSES)), (MASK_SIDE, MASK_SIDE))
    scores = 1 / np.exp(fields - fields.max(2, keepdims=True)).sum(2)
    return ClassMap(scores, fields.argmax(2), random.random(CLASSES), np.arange(CLASSES) < 3)


def plain_term(class_map: ClassMap, windows: np.ndarray) -> np.ndarray:
    """LW · CW · AW, from a crop of the map for each window."""
    scores, labels, weights, nearest = class_map
    weighted, bins = scores * weights[labels], np.minimum(scores * BINS, BINS - 1).astype(int)
    _, regions = cv2.connectedComponents(nearest[labels].astype(np.uint8))
    areas = np.bincount(regions.ravel())[1:]
    margin = (windows[:, 2:] - windows[:, :2]) * (WEIGHTING.theta - 1) / 2
    rings = windows + np.hstack([-margin, margin])

    terms = []
    for boxes in zip(to_cells(windows, scores.shape), to_cells(rings, scores.shape), strict=True):
        inner, outer = (np.s_[y1:y2, x1:x2] for x1, y1, x2, y2 in boxes)
        inside = np.bincount(bins[inner].ravel(), minlength=BINS)
        ring = np.bincount(bins[outer].ravel(), minlength=BINS) - inside
        a, b = inside / inside.sum(), ring / max(ring.sum(), 1)
        contrast = ((a - b) ** 2 / np.maximum(a + b, 1e-12)).sum() / 2 * ring.any()
        held = np.bincount(regions[inner].ravel(), minlength=len(areas) + 1)[1:]
        ratio = held.sum() / max(areas[held > 0].sum(), 1)
        label = np.exp(WEIGHTING.alpha * weighted[inner].mean())
        terms.append(label * contrast * ndtr(ratio / WEIGHTING.sigma))
    return np.array(terms)
