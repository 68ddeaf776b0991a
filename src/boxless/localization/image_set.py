"""A target or a source as tables, with its labels and its boxes kept apart."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from tqdm import tqdm

from boxless.core.boxes import CORNERS
from boxless.core.errors import BoxlessError, some_of
from boxless.data.choosing import UNSEEN, chosen_classes, held_out, lottery
from boxless.data.entries import Entry, Listing, Mask
from boxless.data.geometry import Shape, read_shape, regions_as_instances
from boxless.data.registry import SOURCE_FORMATS, find_format
from boxless.localization.settings import ImageSetSettings
from boxless.localization.tables import (
    CLASSES,
    IMAGE_LABELS,
    IMAGES,
    LABEL_KEY,
    MASK_SIDE,
    TRUE_BOXES,
)
from boxless.storage.csv_files import write_csv
from boxless.storage.image_arrays import write_image_arrays

logger = logging.getLogger(__name__)

NAMED_AT_MOST = 5
OVERHANG = 2  # pixels by which rounding may put a box outside its picture


@dataclass(frozen=True)
class ImageSet:
    classes: pd.DataFrame  # CLASSES
    images: pd.DataFrame  # IMAGES
    labels: pd.DataFrame  # IMAGE_LABELS, of the training split
    truth: pd.DataFrame  # TRUE_BOXES
    masks: dict[str, Mask]  # [MASK_SIDE, MASK_SIDE] by image; a target has none
    exclusions: pd.DataFrame  # `image`, `reason`

    @property
    def summary(self) -> pd.DataFrame:
        return self.images.groupby("split").size().reset_index(name="images")

    def write(self, folder: Path) -> None:
        CLASSES.write(self.classes, folder / "classes.parquet")
        IMAGES.write(self.images, folder / "images.parquet")
        IMAGE_LABELS.write(self.labels, folder / "labels.parquet")
        TRUE_BOXES.write(self.truth, folder / "truth.parquet")
        masks = ({"mask": mask} for mask in self.masks.values())
        write_image_arrays(list(self.masks), masks, folder / "masks")
        write_csv(self.exclusions, folder / "exclusions.csv")
        write_csv(self.summary, folder / "summary.csv")


def read_image_set(settings: ImageSetSettings) -> ImageSet:
    reader = "voc" if settings.format == "demo" else find_format(settings.format).reader
    listing: Listing = import_module(f"boxless.data.formats.{reader}").read(settings.root)
    dropped: dict[str, str] = {}
    entries = _annotated(listing.entries, settings, dropped)
    things = listing.things
    if settings.classes and settings.format in SOURCE_FORMATS:
        raise BoxlessError(f"{settings.root} is a source, and only a target takes `classes`.")
    if settings.classes:
        seen = (found for entry in entries if entry.split == "train" for found in entry.instances)
        taught = {found.class_name for found in seen if not found.difficult}
        things = chosen_classes(settings.classes, things, taught)
        entries = _holding(things, entries, dropped)
    if settings.holdout:
        entries = _with_holdout(entries, settings.holdout, dropped)
    entries = _limited(_scorable(entries, dropped), settings.limit, dropped)

    images, instances, masks = [], [], {}
    for entry, shape, mask in _readable(entries, things, settings.skip_unreadable, dropped):
        row = {"image": entry.image, "split": entry.split}
        images.append({**row, "path": str(entry.picture), **shape._asdict()})
        instances += [
            {**row, **found._asdict(), **dict(zip(CORNERS, found.box, strict=False))}
            for found in entry.instances
        ]
        if mask is not None:
            size = (MASK_SIDE, MASK_SIDE)
            scaled = cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT)
            masks[entry.image] = np.asarray(scaled, np.int16)

    training = IMAGE_LABELS.from_rows(row for row in instances if row["split"] == "train")
    labels = training.groupby(LABEL_KEY, as_index=False).agg(difficult=("difficult", "all"))
    present = set(labels["class_name"][~labels["difficult"]])
    if not present:
        raise BoxlessError(f"{settings.root} has no training image with a label.")
    if absent := [name for name in things if name not in present]:
        logger.warning("No training image of %s holds: %s.", settings.root, ", ".join(absent))
    if not masks:  # a mask's values are places among all of a source's classes
        things = [name for name in things if name in present]
    kinds = dict.fromkeys(things, True) | dict.fromkeys(listing.stuff, False)
    return ImageSet(
        CLASSES.from_rows({"class_name": name, "thing": thing} for name, thing in kinds.items()),
        IMAGES.from_rows(images),
        labels[labels["class_name"].isin(things)],
        TRUE_BOXES.from_rows(row for row in instances if row["box"] and row["class_name"] in kinds),
        masks,
        pd.DataFrame(dropped.items(), columns=["image", "reason"]),
    )


def _annotated(
    entries: list[Entry], settings: ImageSetSettings, dropped: dict[str, str]
) -> list[Entry]:
    if twice := [name for name, count in Counter(e.image for e in entries).items() if count > 1]:
        raise BoxlessError(
            f"{settings.root} lists these twice, or in both splits: {some_of(twice)}."
        )
    missing = {entry.image: entry.missing for entry in entries if entry.missing}
    if missing and not settings.skip_unreadable:
        named = some_of(f"{image} ({annotation})" for image, annotation in missing.items())
        raise BoxlessError(
            f"These images have no annotation: {named}. Set skip_unreadable to go on without them."
        )
    dropped |= {image: f"its annotation is missing: {what}" for image, what in missing.items()}
    return [entry for entry in entries if not entry.missing]


def _with_holdout(entries: list[Entry], share: float, dropped: dict[str, str]) -> list[Entry]:
    dropped |= {entry.image: UNSEEN for entry in entries if entry.split == "test"}
    training = [entry for entry in entries if entry.split == "train"]
    test = held_out([entry.image for entry in training], share)
    return [replace(e, split="test") if e.image in test else e for e in training]


def _holding(classes: list[str], entries: list[Entry], dropped: dict[str, str]) -> list[Entry]:
    kept = []
    for entry in entries:
        if instances := [found for found in entry.instances if found.class_name in classes]:
            kept.append(replace(entry, instances=instances))
        else:
            dropped[entry.image] = "it holds none of the chosen classes"
    return kept


def _scorable(entries: list[Entry], dropped: dict[str, str]) -> list[Entry]:
    """Where a test label has no box, AP would count a right detection as wrong."""
    test = [entry for entry in entries if entry.split == "test"]
    if any(found.box for entry in test for found in entry.instances):
        for entry in test:
            boxed = {found.class_name for found in entry.instances if found.box}
            if any(found.class_name not in boxed for found in entry.instances):
                dropped[entry.image] = "it is a test image, and one of its classes has no box"
    return [entry for entry in entries if entry.image not in dropped]


def _limited(entries: list[Entry], limit: int | None, dropped: dict[str, str]) -> list[Entry]:
    """By a hash of the name, since datasets are often listed class by class."""
    counts: Counter[str] = Counter()
    for entry in sorted(entries, key=lambda e: lottery(e.image)):
        counts[entry.split] += 1
        if limit and counts[entry.split] > limit:
            dropped[entry.image] = f"past the limit of {limit} images"
    return sorted((e for e in entries if e.image not in dropped), key=lambda entry: entry.image)


def _readable(
    entries: list[Entry], things: list[str], skips: bool, dropped: dict[str, str]
) -> Iterator[tuple[Entry, Shape, Mask | None]]:
    """Each upright entry. Faults and doubts are told together, at the end."""
    faults: list[str] = []
    doubted: dict[str, list[str]] = defaultdict(list)
    for entry in tqdm(entries, "pictures", unit="image", disable=None):
        try:
            shape = read_shape(entry.picture)
            upright, mask = _upright(entry, shape, things)
        except BoxlessError as error:
            dropped[entry.image] = str(error)
            faults.append(str(error))
            if len(faults) == NAMED_AT_MOST and not skips:
                faults.append("Later images were not checked.")
                break
            continue
        for doubt in _doubts(upright, shape):
            doubted[doubt].append(entry.image)
        yield upright, shape, mask
    if faults and not skips:
        raise BoxlessError("\n".join([*faults, "Set skip_unreadable to go on without them."]))
    for doubt, images in doubted.items():
        logger.warning("These pictures %s: %s.", doubt, some_of(images))


def _upright(entry: Entry, shape: Shape, things: list[str]) -> tuple[Entry, Mask | None]:
    if entry.mask is None:
        if shape.is_sideways(entry.annotated_size):
            turned = [
                found._replace(box=found.box and shape.upright_box(found.box))
                for found in entry.instances
            ]
            return replace(entry, instances=turned), None
        return entry, None
    mask = entry.mask()
    if shape.is_sideways(mask.shape[::-1]):
        mask = np.ascontiguousarray(shape.upright_mask(mask))
    if mask.shape[::-1] != shape[:2]:
        raise BoxlessError(
            f"{entry.picture} has {shape.width} × {shape.height} pixels, and its mask has "
            f"{' × '.join(map(str, mask.shape[::-1]))}."
        )
    return replace(entry, instances=regions_as_instances(mask, things)), mask


def _doubts(entry: Entry, shape: Shape) -> Iterator[str]:
    """Why the upright entry's boxes or mask may not fit. Published files have a few such."""
    boxes = [found.box for found in entry.instances if found.box]
    size = entry.annotated_size
    if size and all(size) and size != shape[:2] and not shape.is_sideways(size):
        yield "are annotated for another size, and their boxes are not scaled"
    elif any(
        max(-x1, -y1, x2 - shape.width, y2 - shape.height) > OVERHANG for x1, y1, x2, y2 in boxes
    ):
        yield "have a box that runs past their edge"
    if any(x2 <= x1 or y2 <= y1 for x1, y1, x2, y2 in boxes):
        yield "have an empty box, which nothing can match"
    if shape.turns_unseen and (entry.mask or (size and boxes)):
        yield "are turned or mirrored by EXIF data, and their annotations are taken to be upright"
