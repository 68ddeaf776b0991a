"""COCO's instances: annotations/instances_SET.json, with the pictures in SET/ or images/SET/."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from boxless.core.errors import BoxlessError
from boxless.core.text import visible
from boxless.data.entries import Entry, Instance, Listing
from boxless.data.media.names import path_inside
from boxless.data.reading import parsing
from boxless.data.registry import find_format


def read(root: Path) -> Listing:
    entries: list[Entry] = []
    classes: dict[str, None] = {}
    for split, path in annotation_files(root, "coco"):
        with parsing(path, "COCO instances"):
            content = json.loads(path.read_bytes(), object_hook=_without_outline)
            names = {kind["id"]: visible(kind["name"]) for kind in content["categories"]}
            instances = defaultdict(list)
            for found in content["annotations"]:
                instances[found["image_id"]].append(_instance(found, names[found["category_id"]]))
            folder = picture_folder(root, path)
            entries += [
                Entry(
                    f"{folder.name}/{image['file_name']}",
                    split,
                    path_inside(folder, image["file_name"]),
                    instances[image["id"]],
                    annotated_size=(image.get("width", 0), image.get("height", 0)),
                )
                for image in content["images"]
            ]
            classes |= dict.fromkeys(names.values())
    return Listing(entries, sorted(classes))


def annotation_files(root: Path, format: str) -> Iterator[tuple[str, Path]]:
    """Each split's JSON file."""
    groups = find_format(format).annotation_files(root)
    for split, files in zip(("train", "test"), groups, strict=True):
        if len(files) > 1:
            raise BoxlessError(
                f"Both {files[0]} and {files[1]} could be the {split} split. "
                "Point the dataset's root at a folder that holds one release."
            )
        yield split, files[0]


def picture_folder(root: Path, annotation_file: Path) -> Path:
    name = annotation_file.stem.partition("_")[2]
    return existing_folder([root / "images" / name, root / name], f"{name}.zip")


def existing_folder(places: Sequence[Path], archive: str) -> Path:
    for folder in places:
        if folder.is_dir():
            return folder
    raise BoxlessError(f"There is no {' or '.join(map(str, places))}. Unpack COCO's {archive}.")


def _without_outline(record: dict[str, Any]) -> dict[str, Any]:
    """The polygons would be most of the memory."""
    record.pop("segmentation", None)
    return record


def _instance(annotation: dict[str, Any], class_name: str) -> Instance:
    if not annotation.get("bbox"):
        return Instance(class_name)
    x, y, width, height = map(float, annotation["bbox"])
    crowd = bool(annotation.get("iscrowd"))
    return Instance(class_name, (x, y, x + width, y + height), difficult=crowd, crowd=crowd)
