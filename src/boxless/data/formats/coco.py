"""COCO has annotations/instances_SET.json, with the pictures in SET/ or images/SET/."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from boxless.core.errors import BoxlessError
from boxless.data.format import DatasetFormat, Holdings
from boxless.data.formats.coco_records import (
    category_names,
    distinct_images,
    id_text,
    is_crowd,
    stated_box,
)
from boxless.data.reading import CROWD, DIFFICULT, Label, Reading, parsing
from boxless.vocabulary import Vocabulary


class Coco(DatasetFormat, name="coco"):
    holds: ClassVar[Holdings] = "objects"
    metric = "coco"
    annotation_sets = tuple(
        (f"annotations/instances_train{year}.json", f"annotations/instances_val{year}.json")
        for year in ("2014", "*")
    )
    annotation_origin = media_origin = "COCO, at https://cocodataset.org"

    def read(self, root: Path) -> Reading:
        reading, classes = Reading(), set[str]()
        for split, path in self.splits(root):
            with parsing(path, "COCO instances"):
                content = json.loads(path.read_bytes(), object_hook=_without_outline)
                names, objects = category_names(content), defaultdict(list)
                for found in content["annotations"]:
                    class_name = names[id_text(found["category_id"])]
                    objects[id_text(found["image_id"])].append(_object(found, class_name))
                folder = picture_folder(root, path)
                for image in distinct_images(content):
                    name, file = (f"{at}/{image['file_name']}" for at in (folder.name, folder))
                    reading.add_picture(name, split, file, objects[id_text(image["id"])])
                    reading.annotated_sizes[name] = image.get("width", 0), image.get("height", 0)
                classes.update(names.values())
        return replace(reading, vocabulary=Vocabulary.of_objects(sorted(classes)))

    def splits(self, root: Path) -> Iterator[tuple[str, Path]]:
        """Each split comes with its JSON file."""
        for split, files in zip(("train", "test"), self.annotation_files(root), strict=True):
            if len(files) > 1:
                raise BoxlessError(
                    f"Both {files[0]} and {files[1]} could be the {split} split. "
                    "Point the dataset's root at a folder that holds one release."
                )
            yield split, files[0]


def picture_folder(root: Path, annotation_file: Path) -> Path:
    name = annotation_file.stem.partition("_")[2]
    return existing_folder([root / "images" / name, root / name], f"{name}.zip").relative_to(root)


def existing_folder(places: Sequence[Path], archive: str) -> Path:
    for folder in places:
        if folder.is_dir():
            return folder
    raise BoxlessError(f"There is no {' or '.join(map(str, places))}. Unpack COCO's {archive}.")


def _without_outline(record: dict[str, Any]) -> dict[str, Any]:
    """The polygons would be most of the memory."""
    record.pop("segmentation", None)
    return record


def _object(annotation: dict[str, Any], class_name: str) -> Label:
    if not annotation.get("bbox"):
        return Label(None, class_name, [])
    x, y, width, height = map(float, stated_box(annotation))
    marks = [DIFFICULT, CROWD] if is_crowd(annotation) else []
    return Label(None, class_name, marks, object_box=(x, y, x + width, y + height))
