"""ILSVRC's detection data, in the layout of its 2015 release. `val` is the test split."""

import logging
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from boxless.core.errors import BoxlessError
from boxless.core.text import read_text
from boxless.data.entries import Entry, Listing
from boxless.data.formats.voc import xml_entry
from boxless.data.reading import parsing

logger = logging.getLogger(__name__)

# The paper's train60k: the only training images in which every class is annotated.
FULLY_ANNOTATED = "ILSVRC2014_*train_*"  # with or without DET_, which the devkit's readme has


def read(root: Path) -> Listing:
    class_list = root / "devkit/data/map_det.txt"
    with parsing(class_list, "ILSVRC's class list"):
        lines = [line.split() for line in read_text(class_list).splitlines()]
        names = {words[0]: words[2].replace("_", " ") for words in lines if words}
    task = "DET" if (root / "Data/DET").is_dir() else "VID"
    data, annotations = root / "Data" / task, root / "Annotations" / task

    def entry(picture: Path, split: str) -> Entry:
        image = picture.relative_to(data).with_suffix("").as_posix()
        found = xml_entry(image, split, picture, annotations / f"{image}.xml", first_pixel=0)
        named = [
            instance._replace(class_name=names[instance.class_name])
            for instance in found.instances
            if instance.class_name in names
        ]
        # The devkit says that a training image with no object may have no XML.
        return replace(found, instances=named, missing=found.missing if split == "test" else None)

    training = [path for path in sorted(data.glob(f"train/{FULLY_ANNOTATED}")) if path.is_dir()]
    if task == "DET" and not training:
        logger.warning(
            "%s has no ILSVRC2014_train folders, so all of it is read. Its other images are "
            "annotated for some classes only, and count as negatives for the rest.",
            data / "train",
        )
    folders = dict.fromkeys(training or [data / "train"], "train") | {data / "val": "test"}
    for folder in folders:
        # Otherwise all its images would pass for images with no object.
        if folder.is_dir() and not (wanted := annotations / folder.relative_to(data)).is_dir():
            raise BoxlessError(f"The images of {folder} have no annotations: there is no {wanted}.")
    pictures = [
        (picture, split)
        for folder, split in folders.items()
        for picture in sorted(folder.rglob("[!.]*.JPEG"))
    ]
    shown = tqdm(pictures, "annotations", unit="image", disable=None)
    return Listing([entry(picture, split) for picture, split in shown], sorted(names.values()))
