"""PASCAL-Context's 59 most frequent classes, in VOC 2010's folder. `val` is for validation."""

from functools import partial
from pathlib import Path

from boxless.core.errors import BoxlessError
from boxless.core.text import read_text
from boxless.data.entries import Entry, Listing, Mask
from boxless.data.formats.matlab import read_matrix
from boxless.data.formats.voc import listed_images
from boxless.data.media.names import path_inside
from boxless.data.reading import parsing

# The paper gives the counts, 40 and 19, and six examples. The rest of the split is our guess.
THINGS = [
    "aeroplane",
    "bag",
    "bed",
    "bench",
    "bicycle",
    "bird",
    "boat",
    "book",
    "bottle",
    "bus",
    "cabinet",
    "car",
    "cat",
    "chair",
    "computer",
    "cow",
    "cup",
    "curtain",
    "dog",
    "door",
    "fence",
    "flower",
    "food",
    "horse",
    "keyboard",
    "light",
    "motorbike",
    "mouse",
    "person",
    "plate",
    "pottedplant",
    "sheep",
    "shelves",
    "sign",
    "sofa",
    "table",
    "train",
    "truck",
    "tvmonitor",
    "window",
]
STUFF = [
    "bedclothes",
    "building",
    "ceiling",
    "cloth",
    "floor",
    "grass",
    "ground",
    "mountain",
    "platform",
    "road",
    "rock",
    "sidewalk",
    "sky",
    "snow",
    "track",
    "tree",
    "wall",
    "water",
    "wood",
]
LISTS = {"train": "train.txt", "test": "val.txt"}


def read(root: Path) -> Listing:
    listing = Listing([], THINGS, STUFF)
    labels = root / "labels.txt"
    with parsing(labels, "PASCAL-Context's list of 'id: name' lines"):
        lines = [line.split(":") for line in read_text(labels).splitlines() if line]
        names = {int(number): name.strip() for number, name in lines}
    if absent := sorted({*THINGS, *STUFF} - set(names.values())):
        raise BoxlessError(f"{labels} does not list {absent[0]}. Give the list of all 459 classes.")
    places = listing.places(names, max(names) + 1)
    for split, name in LISTS.items():
        for image in listed_images(root / "ImageSets/Main" / name):
            picture = path_inside(root / "JPEGImages", f"{image}.jpg")
            path = root / "trainval" / f"{image}.mat"
            mask, missing = partial(_mask, path, places), None if path.is_file() else str(path)
            listing.entries.append(Entry(image, split, picture, mask=mask, missing=missing))
    return listing


def _mask(path: Path, places: Mask) -> Mask:
    with parsing(path, "a PASCAL-Context mask"):
        return places[read_matrix(path, "LabelMap")]
