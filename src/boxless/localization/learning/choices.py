"""Re-localization: the one window that each label takes."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from boxless.core.boxes import CORNERS, Floats
from boxless.core.errors import BoxlessError
from boxless.localization.tables import CHOSEN_BOXES, picture_corners


def choose(
    labels: pd.DataFrame,
    scores: Iterable[Floats],
    images: pd.DataFrame,
    windows: Mapping[str, Floats],
) -> pd.DataFrame:
    """CHOSEN_BOXES, from the scores [N] of each label's windows."""
    best, confidence = zip(*((own.argmax(), own.max()) for own in scores), strict=True)
    chosen = np.array([windows[image][at] for image, at in zip(labels["image"], best, strict=True)])
    boxes = chosen * picture_corners(labels, images)
    corners = dict(zip(CORNERS, boxes.T, strict=True))
    return labels.assign(**corners, window=best, confidence=confidence)


def checked_boxes(boxes: pd.DataFrame, labels: pd.DataFrame, method: str) -> pd.DataFrame:
    """CHOSEN_BOXES of what a method gave. CorLoc would not count a label that it left out."""
    chosen = labels.merge(boxes.reindex(columns=CHOSEN_BOXES.columns), how="left")
    if len(chosen) != len(labels) or chosen[list(CORNERS)].isna().any(axis=None):
        raise BoxlessError(f"The method '{method}' must give each label one box: x1, y1, x2, y2.")
    return chosen
