"""MSRC-21, with the masks of Malisiewicz and Efros. Every third image is for validation."""

from functools import partial
from pathlib import Path

import numpy as np

from boxless.data.entries import Entry, Listing, Mask
from boxless.data.formats.matlab import read_matrix
from boxless.data.media.names import is_picture
from boxless.data.reading import parsing

# By id, from 1. MSRC's face and body are both a person here.
NAMES = [
    "building",
    "grass",
    "tree",
    "cow",
    "horse",
    "sheep",
    "sky",
    "mountain",
    "aeroplane",
    "water",
    "person",
    "car",
    "bicycle",
    "flower",
    "sign",
    "bird",
    "book",
    "chair",
    "road",
    "cat",
    "dog",
    "person",
    "boat",
]
STUFF = ["building", "grass", "mountain", "road", "sky", "tree", "water"]


def read(root: Path) -> Listing:
    listing = Listing([], sorted(set(NAMES) - set(STUFF)), STUFF)
    places = listing.places(dict(enumerate(NAMES, 1)), len(NAMES) + 1)
    files = sorted((root / "Images").glob("[!.]*"))
    # A name starts with its theme, so this order spreads each theme over both splits.
    for index, picture in enumerate(filter(is_picture, files)):
        path = root / "newsegmentations_mats" / f"{picture.stem}_GT.mat"
        split = "test" if index % 3 == 2 else "train"
        mask, missing = partial(_mask, path, places), None if path.is_file() else str(path)
        listing.entries.append(Entry(picture.stem, split, picture, mask=mask, missing=missing))
    return listing


def _mask(path: Path, places: Mask) -> Mask:
    regions, ids = read_matrix(path, "newseg"), read_matrix(path, "newlabels").ravel()
    with parsing(path, "an MSRC mask"):
        return places[np.pad(ids, 1)][regions]  # regions count from 1; one more is unlabelled
