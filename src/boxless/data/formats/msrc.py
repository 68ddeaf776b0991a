"""MSRC-21 is read with the masks of Malisiewicz and Efros. Every third image is for validation."""

from functools import partial
from pathlib import Path

import numpy as np

from boxless.data.format import DatasetFormat
from boxless.data.formats.matlab import read_matrix
from boxless.data.media.names import is_picture
from boxless.data.reading import Mask, Reading, class_places, parsing
from boxless.vocabulary import Vocabulary

# By id, from 1. MSRC's face and body are both a person here.
NAMES = [
    "building", "grass", "tree", "cow", "horse", "sheep", "sky", "mountain", "aeroplane", "water",
    "person", "car", "bicycle", "flower", "sign", "bird", "book", "chair", "road", "cat", "dog",
    "person", "boat",
]  # fmt: skip
STUFF = ["building", "grass", "mountain", "road", "sky", "tree", "water"]


class Msrc(DatasetFormat, name="msrc"):
    holds, annotation_sets, media_folders = "masks", (("newsegmentations_mats",),), ("Images",)
    annotation_origin = media_origin = (
        "MSRC v2 (Shotton et al., 2006), with the masks of Malisiewicz and Efros (2007)"
    )

    def read(self, root: Path) -> Reading:
        reading = Reading(Vocabulary.of_objects(sorted(set(NAMES) - set(STUFF)), STUFF))
        places = class_places(dict(enumerate(NAMES, 1)), reading.words())
        files = sorted((root / "Images").glob("[!.]*"))
        # A name starts with its theme, so this order spreads each theme over both splits.
        for index, picture in enumerate(filter(is_picture, files)):
            path = root / "newsegmentations_mats" / f"{picture.stem}_GT.mat"
            split = "test" if index % 3 == 2 else "train"
            reading.add_picture(picture.stem, split, f"Images/{picture.name}")
            reading.add_mask(picture.stem, path, partial(_mask, path, places))
        return reading


def _mask(path: Path, places: Mask) -> Mask:
    regions, ids = read_matrix(path, "newseg"), read_matrix(path, "newlabels").ravel()
    with parsing(path, "an MSRC mask"):
        return places[np.pad(ids, 1)][regions]  # regions count from 1; one more is unlabelled
