"""A user's own pictures, with a labels.csv of image and class. See docs/localization-data.md."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from boxless.core.boxes import CORNERS
from boxless.data.reading import Box, Label, Reading
from boxless.data.sheets.cells import (
    CellError,
    filled,
    one_name,
    parse_boxes,
    parse_split,
)
from boxless.data.sheets.columns import check_columns
from boxless.data.sheets.format import RowFaults, SheetFormat
from boxless.data.sheets.media_names import MediaFinder
from boxless.data.sheets.reading import read_sheet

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


class ImageTable(SheetFormat, name="image_table"):
    holds = "objects"
    annotation_origin = "you: a table with the columns image and class"

    def read(self, root: Path) -> Reading:
        faults = RowFaults(path := self.label_file(root))
        sheet = read_sheet(path, REQUIRED_COLUMNS)
        header = [CORNER_SPELLINGS.get(name.replace("_", ""), name) for name in sheet.header]
        sheet = replace(sheet, header=header)
        check_columns(path, sheet, COLUMNS, LOOKALIKES | ({} if "x1" in header else BOX_LOOKALIKES))

        find = cache(MediaFinder(root).find)
        # A repeated row would be a second object in the same place, which no detector could find.
        objects: dict[str, dict[tuple[str, Box], None]] = defaultdict(dict)
        splits: dict[str, str] = {}
        for number, cells in self.rows(sheet, COLUMNS, faults):
            with faults.noting(number):
                if "image" not in (given := filled(cells)):
                    raise CellError("it has no image.")
                image = find(cells["image"])
                split = "split" in given and parse_split(given["split"])
                if split and splits.setdefault(image, split) != split:
                    raise CellError(f"{image} is in both the train and test splits.")
                objects[image] |= dict.fromkeys(_objects(given, sheet.decimal_comma))
        if faults.faults:
            raise faults
        reading = Reading()
        for image, found in objects.items():
            labels = [Label(None, name, [], object_box=box) for name, box in found]
            reading.add_picture(image, splits.get(image, "train"), image, labels)
        return reading


def _objects(given: Mapping[str, str], decimal_comma: bool) -> list[tuple[str, Box]]:
    """None for a row without a class, whose picture is a negative for every class."""
    boxes = parse_boxes(given, CORNERS, decimal_comma)
    if "class" not in given:
        if boxes:
            raise CellError("it has a box, but no class.")
        return []
    if len(name := given["class"].replace("_", " ")) > MAX_NAME_LENGTH:
        raise CellError(f"the class is longer than the limit of {MAX_NAME_LENGTH} characters.")
    return [(one_name("class", name), boxes[0] if boxes else ())]
