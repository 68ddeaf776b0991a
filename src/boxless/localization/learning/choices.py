"""Re-localization: the one window that each label takes, and those boxes as a file."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from boxless.core.boxes import CORNERS, Floats
from boxless.core.errors import BoxlessError
from boxless.data.coco_export import write_coco
from boxless.localization.tables import CHOSEN_BOXES, picture_corners


def choose(
    labels: pd.DataFrame,
    scores: Iterable[Floats],
    images: pd.DataFrame,
    windows: Mapping[str, Floats],
) -> pd.DataFrame:
    """Return CHOSEN_BOXES: each label's best window, given its windows' scores [N]."""
    best, confidence = zip(*((own.argmax(), own.max()) for own in scores), strict=True)
    chosen = np.array([windows[image][at] for image, at in zip(labels["image"], best, strict=True)])
    boxes = chosen * picture_corners(labels, images)
    corners = dict(zip(CORNERS, boxes.T, strict=True))
    return labels.assign(**corners, window=best, confidence=confidence)


def checked_boxes(boxes: pd.DataFrame, labels: pd.DataFrame, method: str) -> pd.DataFrame:
    """Return a method's boxes as CHOSEN_BOXES. A label left out would escape CorLoc."""
    chosen = labels.merge(boxes.reindex(columns=CHOSEN_BOXES.columns), how="left")
    if len(chosen) != len(labels) or chosen[list(CORNERS)].isna().any(axis=None):
        raise BoxlessError(f"The method '{method}' must give each label one box: x1, y1, x2, y2.")
    return chosen


def write_chosen_boxes(
    path: Path,
    chosen: pd.DataFrame,
    images: pd.DataFrame,
    classes: Sequence[str],
    root: Path,
    method: str,
) -> None:
    """Write COCO, with each training image's path from `root`. A decoded frame lies elsewhere."""
    training = images[images["split"] == "train"]
    names = [file.removeprefix(f"{root}/") for file in training["path"]]
    pictures = training[["image", "width", "height"]].assign(file_name=names)
    boxes = chosen.drop(columns="window").rename(columns={"confidence": "score"})
    description = f"Boxes chosen from image-level labels by boxless, with the method {method}"
    write_coco(path, pictures, boxes, classes, description, key=["image"])
