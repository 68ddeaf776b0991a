"""A user's own pictures, with a labels.csv of image and class. See docs/localization-data.md."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from boxless.core.boxes import CORNERS
from boxless.core.errors import BoxlessError
from boxless.core.text import plain
from boxless.data.entries import Entry, Instance, Listing
from boxless.data.reading import Box
from boxless.data.sheets.cells import (
    BLANKS,
    CellError,
    check_cell,
    one_name,
    parse_corner,
    parse_split,
)
from boxless.data.sheets.columns import check_columns, known_cells
from boxless.data.sheets.media_names import MediaFinder
from boxless.data.sheets.reading import blaming_row, label_file, read_sheet

REQUIRED_COLUMNS = ("image", "class")
COLUMNS = (*REQUIRED_COLUMNS, "split", *CORNERS)
CORNER_SPELLINGS = {"xmin": "x1", "ymin": "y1", "xmax": "x2", "ymax": "y2"}
LOOKALIKES = {r"class_?\d+": "would be ignored. Give each class its own row."}
BOX_LOOKALIKES = {
    r"x|y|cx|cy|[xy]_?cent(er|re)|left|top|b?box(es)?(_[xy].*)?": (
        "looks like a box. Give its corners as x1, y1, x2 and y2."
    )
}
MAX_NAME_LENGTH = 200
MOST_FAULTS = 20  # each missing file costs a search for a similar name


def read(root: Path) -> Listing:
    path = label_file(root)
    sheet = read_sheet(path, REQUIRED_COLUMNS)
    header = [CORNER_SPELLINGS.get(name.replace("_", ""), name) for name in sheet.header]
    lookalikes = LOOKALIKES | ({} if "x1" in header else BOX_LOOKALIKES)
    check_columns(path, replace(sheet, header=header), COLUMNS, lookalikes)
    if not sheet.records:
        raise BoxlessError(f"{path} has a header, but no labels under it.")
    find = cache(MediaFinder(root).find)
    instances: dict[str, list[Instance]] = defaultdict(list)
    splits: dict[str, str] = {}

    def add(cells: Mapping[str, str]) -> None:
        for name, cell in cells.items():
            check_cell(name, cell)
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
                if cells := known_cells(record, header, COLUMNS):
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
    return [Instance(one_name("class", name), box)]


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
