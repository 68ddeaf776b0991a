"""The stored tables of localization.

Boxes are corners in the pixels of the upright picture, from (0, 0) to (width, height).
"""

import numpy as np
import pandas as pd
import pyarrow as pa

from boxless.core.boxes import CORNERS, Floats
from boxless.core.errors import BoxlessError
from boxless.storage.parquet import Table

_TEXT, _FLOAT, _FLAG = pa.string(), pa.float32(), pa.bool_()
_LABEL = {"image": _TEXT, "class_name": _TEXT}
_BOX = {**_LABEL, **dict.fromkeys(CORNERS, _FLOAT)}

LABEL_KEY = list(_LABEL)

# `split` is train or test; a source's test split is its validation split.
_SIZE = {"width": pa.int32(), "height": pa.int32()}
IMAGES = Table("images", {"image": _TEXT, "split": _TEXT, "path": _TEXT, **_SIZE, "digest": _TEXT})

# A target's classes are all things.
CLASSES = Table("classes", {"class_name": _TEXT, "thing": _FLAG})

# An image whose instances are all `difficult` is neither a positive nor a negative.
IMAGE_LABELS = Table("image_labels", {**_LABEL, "difficult": _FLAG})

# COCO's crowds count as `difficult`.
TRUE_BOXES = Table("true_boxes", {**_BOX, "difficult": _FLAG, "crowd": _FLAG})

# One row for each training label; `window` is the box's place among its image's proposals.
CHOSEN_BOXES = Table("chosen_boxes", {**_BOX, "window": pa.int32(), "confidence": _FLOAT})

DETECTED_BOXES = Table("detected_boxes", {**_BOX, "confidence": _FLOAT})

# From 0 to 1. A source thing that is the class itself has no row.
SIMILARITY = Table("similarity", {"class_name": _TEXT, "thing": _TEXT, "similarity": _FLOAT})

# The share of the source's images with this thing that hold this stuff too.
COOCCURRENCE = Table("cooccurrence", {"thing": _TEXT, "stuff": _TEXT, "frequency": _FLOAT})


def positives(labels: pd.DataFrame) -> pd.DataFrame:
    """Return the labels that get a box, by image and class. Arrays over labels have this order."""
    kept = labels.loc[~labels["difficult"], LABEL_KEY].drop_duplicates()
    return kept.sort_values(LABEL_KEY, ignore_index=True)


def require_negatives(labels: pd.DataFrame, images: int) -> None:
    """Refuse a class that the IMAGE_LABELS put in every one of so many training `images`."""
    counts = labels.groupby("class_name")["image"].nunique()
    if everywhere := [name for name in class_names(positives(labels)) if counts[name] == images]:
        raise BoxlessError(
            f"Every training image holds: {', '.join(everywhere)}. MIL needs some that do not. "
            "Add images of another class."
        )


def class_names(labels: pd.DataFrame) -> list[str]:
    return sorted(set(labels["class_name"]))


def images_of(images: pd.DataFrame, split: str) -> list[str]:
    return images["image"][images["split"] == split].tolist()


def boxes_of(boxes: pd.DataFrame, images: pd.DataFrame, split: str) -> pd.DataFrame:
    return boxes[boxes["image"].isin(images_of(images, split))].reset_index(drop=True)


def label_names(labels: pd.DataFrame) -> list[str]:
    """Return the name that each label's arrays are stored under."""
    return (labels["image"] + "\t" + labels["class_name"]).tolist()


def things_and_stuff(classes: pd.DataFrame) -> tuple[list[str], list[str]]:
    names, is_thing = classes["class_name"], classes["thing"]
    return names[is_thing].tolist(), names[~is_thing].tolist()


def picture_corners(rows: pd.DataFrame, images: pd.DataFrame) -> Floats:
    """Return (w, h, w, h) [N, 4] of each row's image, which scales a window to a box."""
    sizes = images.set_index("image").loc[rows["image"], ["width", "height"]]
    return np.tile(sizes.to_numpy(np.float64), 2)


def as_windows(boxes: pd.DataFrame, images: pd.DataFrame) -> Floats:
    """Return a table's boxes [N, 4] as fractions of their pictures."""
    return boxes[list(CORNERS)].to_numpy() / picture_corners(boxes, images)
