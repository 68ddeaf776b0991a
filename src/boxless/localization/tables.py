"""The stored tables of localization.

Boxes are corners in the pixels of the upright picture, from (0, 0) to (width, height).
"""

import pyarrow as pa

from boxless.boxes import CORNERS
from boxless.tables import Table

_TEXT, _FLOAT, _FLAG = pa.string(), pa.float32(), pa.bool_()
_LABEL = {"image": _TEXT, "class_name": _TEXT}
_BOX = {**_LABEL, **dict.fromkeys(CORNERS, _FLOAT)}

LABEL_KEY = list(_LABEL)

# `split` is train or test; a source's test split is its validation split.
IMAGES = Table(
    "images",
    {"image": _TEXT, "split": _TEXT, "path": _TEXT, "width": pa.int32(), "height": pa.int32()},
)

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
