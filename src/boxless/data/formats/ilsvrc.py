"""This module reads ILSVRC's detection data, as released in 2015. `val` is the test split."""

import logging
from pathlib import Path

from boxless.core.errors import BoxlessError
from boxless.core.progress import tracked
from boxless.core.text import read_text
from boxless.data.format import DatasetFormat
from boxless.data.formats.voc import read_xml
from boxless.data.reading import Reading, parsing
from boxless.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

# The paper's train60k: the only training images in which every class is annotated.
FULLY_ANNOTATED = "ILSVRC2014_*train_*"  # with or without DET_, which the devkit's readme has


class Ilsvrc(DatasetFormat, name="ilsvrc"):
    holds = "objects"
    annotation_sets = (("devkit/data/map_det.txt", "Annotations"),)
    media_folders = ("Data/DET", "Data/VID")
    annotation_origin = media_origin = "ILSVRC's detection data and kit, at https://image-net.org"

    def read(self, root: Path) -> Reading:
        class_list = root / "devkit/data/map_det.txt"
        with parsing(class_list, "ILSVRC's class list"):
            lines = [line.split() for line in read_text(class_list).splitlines()]
            names = {words[0]: words[2].replace("_", " ") for words in lines if words}
        task = "DET" if (root / "Data/DET").is_dir() else "VID"
        data, annotations = root / "Data" / task, root / "Annotations" / task

        training = [path for path in sorted(data.glob(f"train/{FULLY_ANNOTATED}")) if path.is_dir()]
        if task == "DET" and not training:
            logger.warning(
                "%s has no ILSVRC2014_train folders, so all of it is read. Its other images "
                "are annotated for some classes only, and count as negatives for the rest.",
                data / "train",
            )
        folders = dict.fromkeys(training or [data / "train"], "train") | {data / "val": "test"}
        for folder in folders:
            # Otherwise all its images would pass for images with no object.
            if folder.is_dir() and not (wanted := annotations / folder.relative_to(data)).is_dir():
                raise BoxlessError(
                    f"The images of {folder} have no annotations: {wanted} is absent."
                )
        reading = Reading(Vocabulary.of_objects(sorted(names.values())))
        for folder, split in folders.items():
            pictures = sorted(folder.rglob("[!.]*.JPEG"))
            for picture in tracked(pictures, "annotations", "image"):
                image = picture.relative_to(data).with_suffix("").as_posix()
                found = read_xml(reading, image, annotations / f"{image}.xml", first_pixel=0)
                known = (each for each in found if each.object_class in names)
                objects = [each._replace(object_class=names[each.object_class]) for each in known]
                reading.add_picture(image, split, f"Data/{task}/{image}.JPEG", objects)
                if split == "train":  # the devkit says that one with no object may have no XML
                    reading.unannotated.pop(image, None)
        return reading
