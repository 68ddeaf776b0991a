"""A user's own pictures, with a labels.csv of image and class. See docs/localization.md."""

import re
from collections import defaultdict
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from boxless.boxes import CORNERS
from boxless.datasets.label_cells import BLANKS, CellError, parse_number, parse_split, plain
from boxless.datasets.label_sheet import blaming_row
from boxless.datasets.media_names import MediaFinder
from boxless.datasets.reading import Box
from boxless.datasets.sheet_cells import read_sheet
from boxless.errors import BoxlessError
from boxless.localization.datasets.entries import Entry, Instance, Listing

REQUIRED_COLUMNS = ("image", "class")
COLUMNS = (*REQUIRED_COLUMNS, "split", *CORNERS)
MAX_NAME_LENGTH = 200


def read(root: Path) -> Listing:
    path = root / "labels.csv"
    sheet = read_sheet(path, REQUIRED_COLUMNS)
    with blaming_row(path, sheet.header_row):
        _check_header(sheet.header)
    if not sheet.records:
        raise BoxlessError(f"{path} has a header, but no labels under it.")
    find = cache(MediaFinder(root).find)
    instances: dict[str, list[Instance]] = defaultdict(list)
    splits: dict[str, str] = {}
    for number, record in sheet.records.items():
        with blaming_row(path, number):
            if any(record[len(sheet.header) :]):
                raise CellError("it has more cells than the header. Give each class its own row.")
            cells = dict(zip(sheet.header, record, strict=False))
            given = {
                key: text for key in COLUMNS if (text := plain(cells.get(key, ""))) not in BLANKS
            }
            if "image" not in given:
                raise CellError("it has no image.")
            image = find(cells["image"])
            if "split" in given:
                split = parse_split(given["split"])
                if splits.setdefault(image, split) != split:
                    raise CellError(f"{image} is in both the train and test splits.")
            instances[image] += _instances(given, sheet.decimal_comma)
    entries = [
        Entry(image, splits.get(image, "train"), root / image, found)
        for image, found in instances.items()
    ]
    return Listing(entries, sorted({i.class_name for found in instances.values() for i in found}))


def _check_header(header: list[str]) -> None:
    absent = [name for name in COLUMNS if name not in header]
    for name in header:
        if name in COLUMNS and header.count(name) > 1:
            raise CellError(f"the header has the column {name} twice.")
        if name not in COLUMNS and (near := get_close_matches(name, absent, n=1, cutoff=0.8)):
            raise CellError(f"the column '{name}' is unknown. Did you mean '{near[0]}'?")


def _instances(given: Mapping[str, str], decimal_comma: bool) -> list[Instance]:
    """None for a row without a class, whose picture is a negative for every class."""
    box = _box(given, decimal_comma)
    if "class" not in given:
        if box:
            raise CellError("it has a box, but no class.")
        return []
    name = given["class"].replace("_", " ")
    if len(name) > MAX_NAME_LENGTH:
        raise CellError(f"the class is longer than the limit of {MAX_NAME_LENGTH} characters.")
    if re.search("[,;|]", name):
        raise CellError(f"'{name}' looks like several classes. Give each class its own row.")
    return [Instance(name, box)]


def _box(given: Mapping[str, str], decimal_comma: bool) -> Box:
    box = tuple(parse_number(key, given[key], decimal_comma) for key in CORNERS if key in given)
    if box and (len(box) < len(CORNERS) or box[2] <= box[0] or box[3] <= box[1] or max(box) <= 1):
        raise CellError(
            "its box needs x1, y1, x2 and y2: the top left and bottom right corners, in pixels."
        )
    return box
