"""A sheet of the classes that pictures show becomes frames, labels and truth."""

from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np
import pandas as pd

from boxless.core.boxes import CORNERS, OBJECT_BOX, SUBJECT_BOX
from boxless.data.reading import NO_SPANS, Reading
from boxless.data.sheets.cells import CellError, one_name, parse_split
from boxless.data.sheets.columns import check_columns
from boxless.data.sheets.corners import parse_boxes
from boxless.data.sheets.lookalikes import BOX_NAMES, DENIALS, NUMBER, SECOND_LABEL, Lookalike
from boxless.data.sheets.media_names import MediaFinder
from boxless.data.sheets.reading import read_sheet
from boxless.data.sheets.rows import SheetRows

REQUIRED_COLUMNS = ("image", "class")
COLUMNS = (*REQUIRED_COLUMNS, "split", *CORNERS)
CORNER_SPELLINGS = {"xmin": "x1", "ymin": "y1", "xmax": "x2", "ymax": "y2"}
LOOKALIKES = (
    SECOND_LABEL._replace(reason="would be ignored. Give each class its own row."),
    *DENIALS,
    Lookalike(
        BOX_NAMES, NUMBER, "looks like a box. Give its corners as x1, y1, x2 and y2.", ("x1",)
    ),
)
MAX_NAME_LENGTH = 200


def read_class_table(path: Path, root: Path) -> Reading:
    sheet = read_sheet(path, REQUIRED_COLUMNS)
    header = [CORNER_SPELLINGS.get(name.replace("_", ""), name) for name in sheet.header]
    sheet = replace(sheet, header=header)
    check_columns(sheet, COLUMNS, LOOKALIKES)
    rows = SheetRows(sheet, COLUMNS)
    _parse_cells(rows, root)
    rows.group_by("video")
    table, reading = rows.table.assign(frame=1), Reading()
    frames = table.drop_duplicates("video")
    labelled, file = frames["split"] == "train", frames["video"]
    frames = frames.assign(labelled=labelled, picture_file=file, video_file=None, **NO_SPANS)
    reading.frames.add_table(frames)
    # A picture whose rows have no class is a negative for every class.
    named = table.dropna(subset="object_class")
    classes = named[["video", "frame", "object_class"]].drop_duplicates()
    reading.labels.add_table(_numbered(classes.sort_values("object_class")))
    # A repeated row would be a second object in the same place, which no detector could find.
    boxed = named.dropna(subset=CORNERS).drop_duplicates(["video", "object_class", *CORNERS])
    boxed = boxed.rename(columns=dict(zip(CORNERS, OBJECT_BOX, strict=True)))
    reading.truth.add_table(_numbered(boxed).assign(**dict.fromkeys(SUBJECT_BOX, np.nan)))
    return reading


def _parse_cells(rows: SheetRows, root: Path) -> None:
    table = rows.table
    rows.refuse(rows.filled("image").isna(), lambda _: "it has no image.")
    table["video"] = rows.parsed(table.pop("image"), MediaFinder(root).find)
    table["split"] = rows.parsed(rows.filled("split"), parse_split)
    rows.settle_splits()
    parse_boxes(rows, CORNERS)
    names = rows.filled("class")
    rows.refuse(names.isna() & table["x1"].notna(), lambda _: "it has a box, but no class.")
    table["object_class"] = rows.parsed(names, _class_name)
    rows.raise_faults()
    rows.spell_alike(["object_class"])


def _class_name(text: str) -> str:
    if len(text) > MAX_NAME_LENGTH:
        raise CellError(f"the class is longer than the limit of {MAX_NAME_LENGTH} characters.")
    return one_name("class", text.replace("_", " "))


def _numbered(objects: pd.DataFrame) -> pd.DataFrame:
    """The objects become labels, which have no subject and no predicate."""
    none = np.fromiter(repeat(np.empty(0, object), len(objects)), object)
    label = objects.groupby("video", sort=False).cumcount()
    return objects.assign(label=label, subject_class=None, predicates=none)
