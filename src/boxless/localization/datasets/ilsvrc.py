"""ILSVRC's detection data, in the layout of its 2015 release. `val` is the test split."""

from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from boxless.datasets.reading import parsing
from boxless.localization.datasets.entries import Entry, Listing
from boxless.localization.datasets.voc import xml_entry

FOLDERS = {"train": "train", "test": "val"}
# The paper's train60k: the only training images in which every class is annotated.
FULLY_ANNOTATED = "ILSVRC2014_train_*"


def read(root: Path) -> Listing:
    class_list = root / "devkit/data/map_det.txt"
    with parsing(class_list, "ILSVRC's class list"):
        lines = [line.split() for line in class_list.read_text("utf-8-sig").splitlines()]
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

    pictures = [
        (picture, split)
        for split, name in FOLDERS.items()
        for folder in sorted((data / name).glob(FULLY_ANNOTATED)) or [data / name]
        for picture in sorted(folder.rglob("*.JPEG"))
    ]
    shown = tqdm(pictures, "annotations", unit="image", disable=None)
    return Listing([entry(picture, split) for picture, split in shown], sorted(names.values()))
