"""Re-localization: the one window that each label takes."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from boxless.core.boxes import CORNERS, Floats
from boxless.localization.tables import picture_corners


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
