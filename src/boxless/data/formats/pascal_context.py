"""PASCAL-Context's 59 commonest classes lie in VOC 2010's folder. `val` is for validation."""

from functools import partial
from pathlib import Path

from boxless.core.errors import BoxlessError
from boxless.core.text import read_text
from boxless.data.format import DatasetFormat
from boxless.data.formats.matlab import read_matrix
from boxless.data.formats.voc import Voc, listed_images
from boxless.data.media.names import path_inside
from boxless.data.reading import Mask, Reading, class_places, parsing
from boxless.vocabulary import Vocabulary

# The paper gives the counts, 40 and 19, and six examples. The rest of the split is our guess.
THINGS = [
    "aeroplane", "bag", "bed", "bench", "bicycle", "bird", "boat", "book", "bottle", "bus",
    "cabinet", "car", "cat", "chair", "computer", "cow", "cup", "curtain", "dog", "door", "fence",
    "flower", "food", "horse", "keyboard", "light", "motorbike", "mouse", "person", "plate",
    "pottedplant", "sheep", "shelves", "sign", "sofa", "table", "train", "truck", "tvmonitor",
    "window",
]  # fmt: skip
STUFF = [
    "bedclothes", "building", "ceiling", "cloth", "floor", "grass", "ground", "mountain",
    "platform", "road", "rock", "sidewalk", "sky", "snow", "track", "tree", "wall", "water",
    "wood",
]  # fmt: skip
LISTS = {"train": "train.txt", "test": "val.txt"}


class PascalContext(DatasetFormat, name="pascal_context"):
    holds, media_folders, media_origin = "masks", Voc.media_folders, Voc.media_origin
    annotation_sets = (
        ("labels.txt", "trainval", *(f"ImageSets/Main/{f}" for f in LISTS.values())),
    )
    annotation_origin = "PASCAL-Context (Mottaghi et al., 2014), unpacked in VOC 2010's folder"

    def read(self, root: Path) -> Reading:
        reading = Reading(Vocabulary.of_objects(THINGS, STUFF))
        labels = root / "labels.txt"
        with parsing(labels, "PASCAL-Context's list of 'id: name' lines"):
            lines = [line.split(":") for line in read_text(labels).splitlines() if line]
            names = {int(number): name.strip() for number, name in lines}
        if absent := sorted({*THINGS, *STUFF} - set(names.values())):
            raise BoxlessError(f"{labels} does not list {absent[0]}. Give all 459 classes.")
        places = class_places(names, reading.words())
        for split, name in LISTS.items():
            for image in listed_images(root / "ImageSets/Main" / name):
                path = path_inside(root / "trainval", f"{image}.mat")
                reading.add_picture(image, split, f"JPEGImages/{image}.jpg")
                reading.add_mask(image, path, partial(_mask, path, places))
        return reading


def _mask(path: Path, places: Mask) -> Mask:
    with parsing(path, "a PASCAL-Context mask"):
        return places[read_matrix(path, "LabelMap")]
