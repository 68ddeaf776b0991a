"""Edge Boxes proposals (Zitnick and Dollár, 2014), on thinned colour gradients.

A window is a box [4] of corners as fractions of its picture's width and height.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from boxless.core.boxes import Floats
from boxless.localization.settings import WindowSettings

WHOLE_PICTURE = 0  # the first window of every picture
BLUR = 1.2  # pixels
CANNY_THRESHOLDS = (30, 80)


def propose(rgb: NDArray[np.uint8], settings: WindowSettings) -> dict[str, Floats]:
    """Return `windows` [count, 4] and their `objectness` [count], which is 1 for the best.

    The whole picture comes first, and fills the places that are left when edges are few.
    """
    scale = settings.long_side / max(rgb.shape[:2])
    height, width = (max(16, round(side * scale)) for side in rgb.shape[:2])
    scaled = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA)
    edges, orientations = _thin_edges(np.asarray(scaled, np.uint8))
    search = cv2.ximgproc.createEdgeBoxes(
        maxBoxes=settings.count - 1, minBoxArea=settings.smallest_area * width * height
    )
    xywh, scores = search.getBoundingBoxes(edges, orientations)

    windows = np.tile(np.array([0, 0, 1, 1], np.float32), (settings.count, 1))
    objectness = np.zeros(settings.count, np.float32)
    if found := len(xywh):
        corner, extent = np.split(np.reshape(xywh, (found, 4)), 2, axis=1)
        corners = np.hstack([corner, corner + extent])
        windows[1 : found + 1] = (corners / [width, height, width, height]).clip(0, 1)
        objectness[1 : found + 1] = np.ravel(scores) / np.max(scores)
    return {"windows": windows, "objectness": objectness}


def _thin_edges(rgb: NDArray[np.uint8]) -> tuple[Floats, Floats]:
    """Return the gradient's strength [H, W] in [0, 1] and its direction [H, W] in [0, π)."""
    smooth = cv2.GaussianBlur(rgb, (0, 0), BLUR)
    dx, dy = (cv2.Sobel(smooth, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    strongest = np.hypot(dx, dy).argmax(axis=2, keepdims=True)
    dx, dy = (np.take_along_axis(change, strongest, axis=2)[..., 0] for change in (dx, dy))
    strength = np.hypot(dx, dy)
    thin = cv2.Canny(smooth, *CANNY_THRESHOLDS, L2gradient=True) > 0
    return thin * strength / max(strength.max(), 1), np.arctan2(dy, dx) % np.float32(np.pi)
