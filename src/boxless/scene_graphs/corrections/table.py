"""The user's table of corrections, read as any sheet is, in the dataset's own spellings."""

from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from boxless.core.boxes import BOXES, ROLES
from boxless.core.text import visible
from boxless.data.sheets.cells import YES, CellError
from boxless.data.sheets.columns import check_columns
from boxless.data.sheets.corners import parse_boxes
from boxless.data.sheets.corrected import REQUIRED, parse_moments
from boxless.data.sheets.lookalikes import ANY, CLOCK, MOMENT_NAMES, NUMBER, Lookalike
from boxless.data.sheets.no_object import is_left_out, repeat_subject_box
from boxless.data.sheets.reading import read_sheet
from boxless.data.sheets.rows import SheetRows
from boxless.storage.csv_files import unguarded
from boxless.storage.parquet import Table
from boxless.vocabulary import Vocabulary

DOWNLOAD_COLUMNS = ("report_change", "first_download")  # which downloads.py reads
COLUMNS = ("video", *ROLES, "frame", "verdict", *BOXES, "predicates", "origin", *DOWNLOAD_COLUMNS)
VERDICTS = {
    **dict.fromkeys(("right", "correct", "yes", "true"), "right"),
    **dict.fromkeys(("wrong", "incorrect", "no", "false"), "wrong"),
}
ORIGINS = {"gallery": "gallery", "review": "review"}
AS_FRAME = "looks like a moment. Give the number of the labelled frame under 'frame'."
AS_ORIGIN = "seems to mark a review's answers, which correct nothing. Put review under 'origin'."
LOOKALIKES = (
    Lookalike(MOMENT_NAMES, NUMBER, AS_FRAME, ("frame",)),
    Lookalike(".*", CLOCK, AS_FRAME, ("frame",)),
    Lookalike(".*", "review", AS_ORIGIN, ("origin",)),
    Lookalike("(is_?)?review", YES, AS_ORIGIN, ("origin",)),
    Lookalike(
        "(predicate|relation|relationship|action|verb|behaviou?r)s?",
        ANY,
        "would tell apart labels of the same classes. Name it 'predicates'.",
        ("predicates",),
    ),
)
NO_FRAME = 0  # none was given, and the video has no label to take it from

CORRECTIONS = Table(
    "corrections",
    {
        "row": pa.int32(),  # as a spreadsheet numbers it
        "video": pa.string(),
        "frame": pa.int32(),
        "subject_class": pa.string(),
        "object_class": pa.string(),
        "verdict": pa.string(),  # right or wrong
        **dict.fromkeys(BOXES, pa.float32()),
        "predicates": pa.string(),  # as typed; they tell labels of the same classes apart
        "review": pa.bool_(),  # an answer about the random sample, which corrects nothing
    },
)


def read_corrections(path: Path, weak_labels: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    """Read CORRECTIONS. An unknown name stays as typed, since `limit` may have left it out."""
    sheet = read_sheet(path, REQUIRED)
    check_columns(sheet, COLUMNS, LOOKALIKES)
    if sheet.rows.empty:
        return CORRECTIONS.from_rows()
    rows = SheetRows(sheet, COLUMNS)
    table = rows.table
    needed = [name for name in REQUIRED if name != "object" or not vocabulary.lone_subjects]
    rows.require(pd.DataFrame({name: table[name].map(visible) != "" for name in needed}))
    repeat_subject_box(rows, is_left_out(rows.filled("object")))
    parse_boxes(rows, BOXES)
    rows.refuse(
        table[BOXES[0]].isna(), lambda _: f"it has no boxes. Give {BOXES[0]} to {BOXES[-1]}."
    )
    table["verdict"] = rows.parsed(rows.filled("verdict"), partial(_one_of, "verdict", VERDICTS))
    rows.refuse(table["verdict"].isna(), lambda _: "it has no verdict.")
    origins = rows.parsed(rows.filled("origin"), partial(_one_of, "origin", ORIGINS))
    table["review"] = origins == "review"
    table["predicates"] = table.get("predicates", pd.Series("", table.index)).map(unguarded)
    parse_moments(rows, weak_labels["video"].unique().tolist(), vocabulary.classes)
    for role in ROLES:
        table[f"{role}_class"] = table[role]
    _place_on_frames(rows, weak_labels)
    rows.raise_faults()
    return CORRECTIONS.concat([rows.table.assign(row=rows.table.index)])


def _place_on_frames(rows: SheetRows, weak_labels: pd.DataFrame) -> None:
    table, frames = rows.table, weak_labels.groupby("video")["frame"]
    typed = table["frame"]
    rows.refuse(
        typed.isna() & (table["video"].map(frames.nunique()) > 1),
        lambda row: f"it has no frame, and {row.video} has labels on several.",
    )
    table["frame"] = typed.fillna(table["video"].map(frames.first())).fillna(NO_FRAME).astype(int)


def _one_of(column: str, meanings: dict[str, str], typed: str) -> str:
    if typed not in meanings:
        first, second = dict.fromkeys(meanings.values())
        raise CellError(f"the {column} '{typed}' is neither {first} nor {second}.")
    return meanings[typed]
