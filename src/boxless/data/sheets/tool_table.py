"""This module reads and checks another tool's table of scored boxes, from a file or a DataFrame."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.core.errors import BoxlessError
from boxless.data.media.names import is_video_name
from boxless.data.reading import parsing
from boxless.data.sheets.cells import COMMA_GROUPED, POINT_GROUPED
from boxless.data.sheets.columns import warn_of_columns
from boxless.data.sheets.reading import column_name, read_sheet
from boxless.vocabulary import NO_OBJECT

MAX_PARQUET_ROWS = 20_000_000
MAX_FRACTION = 2  # a box in fractions of the picture may run past its edge
SCORE_NAMES = ("score", "confidence", "conf")  # the first that a file has is read
SCORE_LIKE = re.compile(r".*(scor|conf|prob|likel|certain).*|p")
FRAME_LIKE = re.compile(r".*(fra?me|time|sec|stamp).*|(.*_)?(f|fr|frm|t|ts|ms|pts|tc|start)(_.*)?")
SIZE_LIKE = re.compile(r"((image|img|im|frame|picture|video|orig|original)_?)?(w|h|width|height)")
MARK_LIKE = re.compile(r"(is_?)?(crowd|ignored?|outside|lost|deleted|rejected)|angle|rotation")
UNMARKED = ("", "0", "0.0", "false", "no")


class Columns(NamedTuple):
    """A table has these columns beside `frame` and `score`."""

    words: tuple[str, ...]
    boxes: Mapping[str, Sequence[str]]  # the four corners of each, under its name in messages
    defaults: Mapping[str, int]  # of the columns that may be absent
    allows_no_object: bool = False  # then a row's empty object has its subject's box

    @property
    def corners(self) -> list[str]:
        return [corner for box in self.boxes.values() for corner in box]

    @property
    def numbers(self) -> list[str]:
        return ["frame", "score", *self.corners]

    @property
    def known(self) -> list[str]:
        return [*self.words, *self.numbers]


def name_of(source: Path | pd.DataFrame) -> Path | str:
    """Messages call a table by this name."""
    return source if isinstance(source, Path) else "The DataFrame"


def read_tool_table(source: Path | pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """The result has the words as categories, and the numbers, indexed by row."""
    path, is_csv, decimal_comma = name_of(source), False, True
    if isinstance(source, pd.DataFrame):  # its rows count from 0, as for `iloc`
        cells = source.rename(columns=lambda name: column_name(str(name))).reset_index(drop=True)
    elif not source.is_file():
        raise BoxlessError(f"There is no file {path}.")
    elif is_csv := source.suffix.lower() not in (".parquet", ".pq"):
        cells, decimal_comma = _read_csv(source, columns)
    else:
        cells = _read_parquet(source)
    rows, others = _parted(path, cells, columns)
    if rows.empty:
        raise BoxlessError(f"{path} has a header, but no rows under it.")
    if decimal_comma and is_csv:
        _refuse_thousands(path, rows.filter(columns.numbers))
    absent = {name: n for name, n in columns.defaults.items() if name not in rows}
    rows = rows.assign(**absent)
    for column in columns.words:
        words = rows[column].astype("str").fillna("")
        if column == "object" and columns.allows_no_object:
            for own, other in zip(SUBJECT_BOX, OBJECT_BOX, strict=True):
                rows[other] = rows[other].mask(words == NO_OBJECT, rows[own])
        else:
            refuse(path, words == "", f"it has no {column}.")
        rows[column] = words.astype("category")
    for column in columns.numbers:
        rows[column] = _numbers(path, rows[column], decimal_comma)

    frame = rows["frame"]
    wrong = (frame < 1) | (frame % 1 != 0) | (frame >= 2**31)
    refuse(path, wrong, "the frame {} is not a whole number from 1 up.", frame)
    require_pixels(path, rows[columns.corners].max().max())
    for box, (x1, y1, x2, y2) in columns.boxes.items():
        refuse(
            path,
            (rows[x2] < rows[x1]) | (rows[y2] < rows[y1]),
            f"{box} ends before it starts. Give the top left and bottom right corners, "
            "not a width and a height.",
        )
    if faults := list(_faults(rows, others, absent, columns)):
        raise BoxlessError(f"{path}: {' Also, '.join(faults)}")
    warn_of_columns(path, list(others.columns))
    return rows.astype({"frame": np.int32})


def require_pixels(path: Path | str, largest: float) -> None:
    if largest < MAX_FRACTION:
        raise BoxlessError(f"{path}: the boxes look like fractions of the picture. Give pixels.")


def refuse(path: Path | str, wrong: pd.Series, cause: str, cells: pd.Series | None = None) -> None:
    """Stop at the first of the `wrong` rows. Its cell fills the {} of `cause`."""
    if wrong.any():
        row = wrong.idxmax()
        if cells is not None:
            cause = cause.replace("{}", repr(str(cells[wrong].iloc[0])[:80]), 1)
        others = f" {wrong.sum():,} rows are like it." if wrong.sum() > 1 else ""
        raise BoxlessError(f"{path}, row {row}: {cause}{others}")


def _read_csv(path: Path, columns: Columns) -> tuple[pd.DataFrame, bool]:
    sheet = read_sheet(path, columns.words)
    cause = "it has more cells than the header. Quote a cell with the delimiter."
    refuse(path, sheet.overfull > 0, cause)
    cells = pd.DataFrame({place: sheet.column(place) for place in range(len(sheet.header))})
    names = [name or f"column {place + 1}" for place, name in enumerate(sheet.header)]
    is_there = [bool(name) or (cells[n] != "").any() for n, name in enumerate(sheet.header)]
    return cells.set_axis(names, axis=1).loc[:, is_there], sheet.decimal_comma


def _read_parquet(path: Path) -> pd.DataFrame:
    """A column of lists, such as features, is large and no number, so it stays empty."""
    with parsing(path, "Parquet", pa.ArrowException):
        file = pq.ParquetFile(path)
        if file.metadata.num_rows > MAX_PARQUET_ROWS:
            raise BoxlessError(f"{path} has more than the limit of {MAX_PARQUET_ROWS:,} rows.")
        stored = file.schema_arrow
        table = file.read([each.name for each in stored if not pa.types.is_nested(each.type)])
    cells = table.to_pandas(ignore_metadata=True)
    cells = cells.assign(**{name: np.nan for name in stored.names if name not in cells})
    return cells.rename(columns=column_name).set_axis(cells.index + 1)


def _parted(
    path: Path | str, cells: pd.DataFrame, columns: Columns
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The result has the known columns, and the others."""
    score = next((name for name in SCORE_NAMES if name in cells), "score")
    cells, known = cells.rename(columns={score: "score"}), columns.known
    header = list(cells.columns)
    if missing := [name for name in known if name not in (*header, *columns.defaults)]:
        raise BoxlessError(
            f"{path} has no column {', '.join(missing)}. It needs {', '.join(known)}."
        )
    if twice := [name for name in known if header.count(name) > 1]:
        raise BoxlessError(f"{path} has the column {twice[0]} twice.")
    present = [name for name in known if name in header]
    return cells[present], cells.drop(columns=present)


def _faults(
    rows: pd.DataFrame, others: pd.DataFrame, absent: Collection[str], columns: Columns
) -> Iterator[str]:
    """The faults are `others` that would change the boxes, and a needed `absent` column."""
    for label, cells in others.items():
        name = str(label)
        if SIZE_LIKE.fullmatch(name):
            if not _is_a_side(_loose_numbers(cells), rows, columns):
                yield (
                    f"the column '{name}' may give the picture's size, and a table's boxes are "
                    "never scaled. Give them in the video's own pixels, and remove the column."
                )
        elif "frame" in absent and FRAME_LIKE.fullmatch(name):
            yield (
                f"it has the column '{name}' and no frame, so every box would be on frame 1. "
                "Give each frame's number, from 1, under 'frame'."
            )
        elif "score" in absent and (SCORE_LIKE.fullmatch(name) or _are_shares(cells)):
            yield (
                f"it has the column '{name}' and no score, so every box would score 1. "
                "Name it 'score', or remove it."
            )
        elif MARK_LIKE.fullmatch(name) and _marks_some(cells):
            yield (
                f"the column '{name}' marks some boxes, which would be read as any other. "
                "Remove or mend those rows."
            )
    videos = filter(is_video_name, rows["video"].cat.categories)
    if "frame" in absent and (video := next(videos, None)):
        yield f"{video} is a video, so its boxes need the column 'frame'."


def _is_a_side(lengths: pd.Series, rows: pd.DataFrame, columns: Columns) -> bool:
    """It says whether they are only the boxes' own widths or heights, to within rounding."""
    ends = [each for x1, y1, x2, y2 in columns.boxes.values() for each in ((x1, x2), (y1, y2))]
    return any(not ((rows[end] - rows[start] - lengths).abs() > 2).any() for start, end in ends)


def _marks_some(cells: pd.Series) -> bool:
    return not cells.dropna().astype("str").str.lower().isin(UNMARKED).all()


def _are_shares(cells: pd.Series) -> bool:
    values = _loose_numbers(cells)
    return bool(values.between(0, 1).all() and (values % 1).any())


def _loose_numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.astype("str").str.replace(",", "."), errors="coerce")


def _refuse_thousands(path: Path | str, numbers: pd.DataFrame) -> None:
    """Beside 0,9 a spreadsheet's 1.250 is 1250."""
    if any(cells.str.contains(",").any() for _, cells in numbers.items()):
        for name, cells in numbers.drop(columns="score", errors="ignore").items():
            cause = f"{name} {{}} is ambiguous. Leave out the point, or make it a comma."
            refuse(path, cells.str.fullmatch(POINT_GROUPED), cause, cells)


def _numbers(path: Path | str, cells: pd.Series, decimal_comma: bool) -> pd.Series:
    values = cells
    if not pd.api.types.is_numeric_dtype(cells):
        text = cells.astype("str")
        if not decimal_comma or cells.name == "frame":
            ambiguous = text.str.fullmatch(COMMA_GROUPED)
            refuse(path, ambiguous, f"{cells.name} {{}} is ambiguous. Leave out the comma.", cells)
        values = _loose_numbers(text)
    values = values.astype(np.float64)
    refuse(path, ~(values.abs() < 1e30), f"{cells.name} {{}} is not a number.", cells)
    return values
