"""A user's own pictures, with a labels.csv of image and class. See docs/localization-data.md."""

import re
from collections import defaultdict
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from boxless.boxes import CORNERS
from boxless.datasets.label_cells import (
    BLANKS,
    SPLITS,
    CellError,
    check_cell,
    parse_corner,
    parse_split,
    plain,
)
from boxless.datasets.media_names import MediaFinder
from boxless.datasets.reading import Box
from boxless.datasets.sheet_cells import Sheet, blaming_row, column_name, read_sheet
from boxless.errors import BoxlessError
from boxless.localization.datasets.entries import Entry, Instance, Listing

REQUIRED_COLUMNS = ("image", "class")
COLUMNS = (*REQUIRED_COLUMNS, "split", *CORNERS)
CORNER_SPELLINGS = {"xmin": "x1", "ymin": "y1", "xmax": "x2", "ymax": "y2"}
OTHER_BOX_COLUMNS = r"x|y|cx|cy|[xy]_?cent(er|re)|left|top|b?box(es)?(_[xy].*)?"
MAX_NAME_LENGTH = 200
MOST_FAULTS = 20  # each missing file costs a search for a similar name


def read(root: Path) -> Listing:
    path = root / "labels.csv"
    sheet = read_sheet(path, REQUIRED_COLUMNS)
    header = [CORNER_SPELLINGS.get(name.replace("_", ""), name) for name in sheet.header]
    with blaming_row(path, sheet.header_row):
        _check_header(header)
        _check_for_misnamed_split(sheet)
    if not sheet.records:
        raise BoxlessError(f"{path} has a header, but no labels under it.")
    find = cache(MediaFinder(root).find)
    instances: dict[str, list[Instance]] = defaultdict(list)
    splits: dict[str, str] = {}

    def add(cells: Mapping[str, str]) -> None:
        given = {key: text for key in cells if (text := plain(cells[key])) not in BLANKS}
        if "image" not in given:
            raise CellError("it has no image.")
        image = find(cells["image"])
        if "split" in given:
            split = parse_split(given["split"])
            if splits.setdefault(image, split) != split:
                raise CellError(f"{image} is in both the train and test splits.")
        instances[image] += _instances(given, sheet.decimal_comma)

    faults = []
    for number, record in sheet.records.items():
        try:
            with blaming_row(path, number):
                if cells := _known_cells(record, header):
                    add(cells)
        except BoxlessError as error:
            faults.append(str(error))
            if len(faults) == MOST_FAULTS:
                faults.append("Later rows were not checked.")
                break
    if faults:
        raise BoxlessError("\n".join(faults))
    # A repeated row would be a second object in the same place, which no detector could find.
    entries = [
        Entry(image, splits.get(image, "train"), root / image, list(dict.fromkeys(found)))
        for image, found in instances.items()
    ]
    return Listing(entries, sorted({i.class_name for found in instances.values() for i in found}))


def _check_header(header: list[str]) -> None:
    """Other columns are the user's own, but ignoring these would lose labels or boxes."""
    absent = [name for name in COLUMNS if name not in header]
    for name in header:
        if name in COLUMNS:
            if header.count(name) > 1:
                raise CellError(f"the header has the column {name} twice.")
        elif re.fullmatch(r"class_?\d+", name):
            raise CellError(f"the column '{name}' would be ignored. Give each class its own row.")
        elif "x1" in absent and re.fullmatch(OTHER_BOX_COLUMNS, name):
            raise CellError(
                f"the column '{name}' looks like a box. Give its corners as x1, y1, x2 and y2."
            )
        elif near := get_close_matches(name, absent, n=1, cutoff=0.8):
            raise CellError(f"the column '{name}' is unknown. Did you mean '{near[0]}'?")


def _check_for_misnamed_split(sheet: Sheet) -> None:
    """Ignoring one would train on the test pictures."""
    if "split" in sheet.header:
        return
    for place, name in enumerate(sheet.header):
        if name not in COLUMNS:
            words = {cell.lower() for r in sheet.records.values() for cell in r[place : place + 1]}
            if {SPLITS.get(word) for word in words} >= {"train", "test"}:
                raise CellError(f"the column '{name}' holds train and test. Name it 'split'.")


def _known_cells(record: list[str], header: list[str]) -> dict[str, str]:
    """By column; none for the header again, in joined files."""
    if any(record[len(header) :]):
        raise CellError("it has more cells than the header. Give each class its own row.")
    cells = {name: cell for name, cell in zip(header, record, strict=False) if name in COLUMNS}
    for name, cell in cells.items():
        check_cell(name, cell)
    is_header = all(column_name(cells.get(name, "")) == name for name in REQUIRED_COLUMNS)
    return {} if is_header else cells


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
    if re.search(r"[,;|]|^\[.*\]$", name):
        raise CellError(f"'{name}' looks like several classes. Give each class its own row.")
    return [Instance(name, box)]


def _box(given: Mapping[str, str], decimal_comma: bool) -> Box:
    box = tuple(parse_corner(key, given[key], decimal_comma) for key in CORNERS if key in given)
    if not box:
        return box
    if missing := [key for key in CORNERS if key not in given]:
        raise CellError(f"it has no {', '.join(missing)}. Give all four corners, or none.")
    if max(box) <= 1:
        raise CellError("its box looks like fractions of the picture. Give it in pixels.")
    if box[2] <= box[0] or box[3] <= box[1]:
        raise CellError(
            "its box is empty. Give the top left and bottom right corners, "
            "not a width and a height."
        )
    return box
