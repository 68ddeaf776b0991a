"""COCO panoptic: annotations/panoptic_SET.json, its PNGs in [annotations/]panoptic_SET/."""

import json
from functools import partial
from pathlib import Path

import numpy as np

from boxless.data.entries import UNLABELLED, Entry, Listing, Mask
from boxless.data.formats.coco import annotation_files, existing_folder, picture_folder
from boxless.data.media.names import path_inside
from boxless.data.media.pictures import read_picture
from boxless.data.reading import parsing


def read(root: Path) -> Listing:
    listing = Listing([], [])
    for split, path in annotation_files(root, "coco_panoptic"):
        with parsing(path, "COCO panoptic annotations"):
            content = json.loads(path.read_bytes())
            kinds = content["categories"]
            if split == "train":
                for kind in kinds:
                    (listing.things if kind["isthing"] else listing.stuff).append(kind["name"])
            names = {kind["id"]: kind["name"] for kind in kinds}
            places = listing.places(names, max(names) + 1)
            records = {record["image_id"]: record for record in content["annotations"]}
            folder = picture_folder(root, path)
            # The annotations' archive holds the PNGs as a second archive.
            pngs = existing_folder([path.with_suffix(""), root / path.stem], f"{path.stem}.zip")
            for image in content["images"]:
                name = image["file_name"]
                entry = partial(Entry, f"{folder.name}/{name}", split, path_inside(folder, name))
                if (record := records.get(image["id"])) is None:
                    listing.entries.append(entry(missing=f"its record in {path}"))
                    continue
                png = path_inside(pngs, record["file_name"])
                segments = {s["id"]: places[s["category_id"]] for s in record["segments_info"]}
                missing = None if png.is_file() else str(png)
                listing.entries.append(entry(mask=partial(_mask, png, segments), missing=missing))
    return listing


def _mask(png: Path, places_by_segment: dict[int, int]) -> Mask:
    segments = read_picture(png) @ np.array([1, 256, 256**2])
    mask = np.full(segments.shape, UNLABELLED, np.int16)
    for segment, place in places_by_segment.items():
        mask[segments == segment] = place
    return mask
