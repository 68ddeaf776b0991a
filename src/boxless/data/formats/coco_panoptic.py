"""COCO panoptic has annotations/panoptic_SET.json, and PNGs in [annotations/]panoptic_SET/."""

import json
from functools import partial
from pathlib import Path

import numpy as np

from boxless.core.requirements import RequiredFile
from boxless.data.formats.coco import Coco, existing_folder, picture_folder
from boxless.data.formats.coco_records import Record, distinct_images, flag, require_distinct
from boxless.data.media.names import path_inside
from boxless.data.media.pictures import read_picture
from boxless.data.reading import UNLABELLED, Mask, Reading, class_places, parsing
from boxless.vocabulary import Vocabulary


class CocoPanoptic(Coco, name="coco_panoptic"):
    holds = "masks"
    annotation_sets = (("annotations/panoptic_train*.json", "annotations/panoptic_val*.json"),)

    def required_files(self, root: Path, setting: str) -> list[RequiredFile]:
        files = super().required_files(root, setting)
        pngs = filter(Path.is_dir, (at for file in files for at in _png_folders(root, file.path)))
        return [*files, *(RequiredFile(at, self.annotation_origin, setting) for at in pngs)]

    def read(self, root: Path) -> Reading:
        reading = Reading()
        for split, path in self.splits(root):
            with parsing(path, "COCO panoptic annotations"):
                content = json.loads(path.read_bytes())
                require_distinct((k["id"] for k in content["categories"]), "categories", "id")
                owners = (record["image_id"] for record in content["annotations"])
                require_distinct(owners, "annotations", "image_id")
                names = {kind["id"]: kind["name"] for kind in content["categories"]}
                things = [kind["name"] for kind in content["categories"] if _is_thing(kind)]
                stuff = [name for name in names.values() if name not in things]
                reading.vocabulary = reading.vocabulary or Vocabulary.of_objects(things, stuff)
                places = class_places(names, reading.vocabulary)
                records = {record["image_id"]: record for record in content["annotations"]}
                folder = picture_folder(root, path)
                pngs = existing_folder(_png_folders(root, path), f"{path.stem}.zip")
                for image in distinct_images(content):
                    name, file = (f"{at}/{image['file_name']}" for at in (folder.name, folder))
                    reading.add_picture(name, split, file)
                    if (record := records.get(image["id"])) is None:
                        reading.unannotated[name] = f"its record in {path}"
                        continue
                    segments = {s["id"]: places[s["category_id"]] for s in record["segments_info"]}
                    png = path_inside(pngs, record["file_name"])
                    reading.add_mask(name, png, partial(_mask, png, segments))
        return reading


def _is_thing(category: Record) -> bool:
    return bool(category["isthing"]) and flag(category, "isthing")


def _png_folders(root: Path, annotations: Path) -> list[Path]:
    """The annotations' archive holds the PNGs as a second archive, so there are two places."""
    return [annotations.with_suffix(""), root / annotations.stem]


def _mask(png: Path, places_by_segment: dict[int, int]) -> Mask:
    segments = read_picture(png) @ np.array([1, 256, 256**2])
    mask = np.full(segments.shape, UNLABELLED, np.int16)
    for segment, place in places_by_segment.items():
        mask[segments == segment] = place
    return mask
