"""Any dataset's tables, seen as pictures and the classes in each."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from boxless.core.boxes import unstack
from boxless.core.errors import BoxlessError
from boxless.data.media.pictures import picture_shape
from boxless.data.reading import CROWD, DIFFICULT, UNSCORED
from boxless.localization.tables import CLASSES, IMAGE_LABELS, IMAGES, TRUE_BOXES, positives
from boxless.storage.csv_files import write_csv
from boxless.tables import FRAME_KEY, off_frames, on_frames
from boxless.vocabulary import Vocabulary

logger = logging.getLogger(__name__)


class ImageSet(NamedTuple):
    classes: pd.DataFrame  # CLASSES
    images: pd.DataFrame  # IMAGES
    labels: pd.DataFrame  # IMAGE_LABELS, of the training split
    exclusions: pd.DataFrame  # `image`, `reason`

    def write(self, folder: Path) -> None:
        CLASSES.write(self.classes, folder / "classes.parquet")
        IMAGES.write(self.images, folder / "images.parquet")
        IMAGE_LABELS.write(self.labels, folder / "labels.parquet")
        write_csv(self.exclusions, folder / "exclusions.csv")
        summary = self.images.groupby("split").size().reset_index(name="images")
        write_csv(summary, folder / "summary.csv")


def image_set(
    vocabulary: Vocabulary,
    frames: pd.DataFrame,
    weak_labels: pd.DataFrame,
    pictures: pd.DataFrame,
    exclusions: pd.DataFrame,
) -> ImageSet:
    """Gather the labelled frames and the test frames that could be read. It sees no true box."""
    used = frames[frames["labelled"] | (frames["split"] == "test")].merge(pictures, on=FRAME_KEY)
    used = off_frames(
        used,
        exclusions[(exclusions["reason"] == UNSCORED)].merge(used[~used["labelled"]][FRAME_KEY]),
    )
    sizes = [picture_shape(Path(path))[:2] for path in used["path"]]
    images = used.assign(image=_image_names(used))
    images[["width", "height"]] = np.reshape(sizes, (-1, 2))
    labels = image_labels(on_frames(weak_labels, used))
    classes = taught_classes(vocabulary, labels, int(used["labelled"].sum()))

    whole = off_frames(exclusions[exclusions["label"].isna()], pictures)
    dropped = pd.DataFrame({"image": _image_names(whole), "reason": whole["reason"]})
    return ImageSet(
        classes,
        IMAGES.concat([images.sort_values("image")]),
        labels[labels["class_name"].isin(classes["class_name"])].reset_index(drop=True),
        dropped.sort_values("image", kind="stable"),
    )


def image_labels(weak_labels: pd.DataFrame) -> pd.DataFrame:
    by_label = _objects(weak_labels).groupby(["image", "class_name"], as_index=False)
    return IMAGE_LABELS.concat([by_label.agg(difficult=("difficult", "all"))])


def taught_classes(vocabulary: Vocabulary, labels: pd.DataFrame, images: int) -> pd.DataFrame:
    """Return the CLASSES to learn, given the IMAGE_LABELS of so many training `images`."""
    counts = positives(labels)["class_name"].value_counts()
    if counts.empty:
        raise BoxlessError("The dataset has no training image with a label.")
    things = [*dict.fromkeys([*vocabulary.subject_classes, *vocabulary.object_classes])]
    stuff = [name for name in vocabulary.classes if name not in things]
    if absent := [name for name in things if name not in counts]:
        logger.warning("No training image holds: %s.", ", ".join(absent))
    if usual := [name for name in vocabulary.subject_classes if counts.get(name) == images]:
        logger.warning("Every image holds %s, so labels cannot locate it.", ", ".join(usual))
    if not stuff:  # a mask's values are places among all of a source's classes
        things = [name for name in things if name not in (*absent, *usual)]
    return CLASSES.from_rows({"class_name": n, "thing": n in things} for n in (*things, *stuff))


def true_boxes(truth: pd.DataFrame, images: pd.DataFrame, classes: pd.DataFrame) -> pd.DataFrame:
    """Turn TRUTH into TRUE_BOXES. A subject or object that is in many pairs comes once."""
    boxes = _objects(truth).merge(images[["image"]]).merge(classes[["class_name"]])
    boxes = boxes[~(boxes["paired"] & boxes.duplicated())]
    return TRUE_BOXES.concat([boxes.sort_values("image", kind="stable")])


def _objects(labels: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each object and each subject that WEAK_LABELS or TRUTH name."""
    paired = labels["subject_class"].notna()
    flags = {
        flag: ~paired & np.array([flag in names for names in labels["predicates"]], bool)
        for flag in (DIFFICULT, CROWD)
    }
    rows = labels.assign(image=_image_names(labels), paired=paired, **flags)
    ends = unstack(rows, ["image", "paired", *flags], roles=("object", "subject"))
    return ends.dropna(subset="class_name")


def _image_names(rows: pd.DataFrame) -> "pd.Series[str]":
    """A photograph has its own name, and any later frame is VIDEO/NUMBER."""
    frame = rows["frame"].fillna(1).astype(int)
    return rows["video"].where(frame == 1, rows["video"] + "/" + frame.astype(str))
