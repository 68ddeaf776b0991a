"""The boxes that a localization method chose, as a COCO detection file."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from boxless.vision.coco_export import write_coco


def write_chosen_boxes(
    path: Path,
    chosen: pd.DataFrame,
    images: pd.DataFrame,
    classes: Sequence[str],
    root: Path,
    method: str,
) -> None:
    """Every training image is listed, under its path from `root`. A decoded frame is not in it."""
    training = images[images["split"] == "train"]
    names = [file.removeprefix(f"{root}/") for file in training["path"]]
    pictures = training[["image", "width", "height"]].assign(file_name=names)
    boxes = chosen.drop(columns="window").rename(columns={"confidence": "score"})
    description = f"Boxes chosen from image-level labels by boxless, with the method {method}"
    write_coco(path, pictures, boxes, classes, description, key=["image"])
