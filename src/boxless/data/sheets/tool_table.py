"""A table of scored boxes that another tool wrote, as CSV or Parquet, with its numbers checked."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from boxless.core.errors import BoxlessError
from boxless.data.sheets.columns import name_unused_columns, warn_of_columns
from boxless.data.sheets.reading import column_name, read_sheet

MAX_PARQUET_ROWS = 20_000_000


class Columns(NamedTuple):
    """Beside `frame` and `score`."""

    words: tuple[str, ...]
    boxes: Mapping[str, Sequence[str]]  # the four corners of each, under its name in messages
    defaults: Mapping[str, int]  # of the columns that may be absent

    @property
    def corners(self) -> list[str]:
        return [corner for box in self.boxes.values() for corner in box]

    @property
    def numbers(self) -> list[str]:
        return ["frame", "score", *self.corners]

    @property
    def known(self) -> list[str]:
        return [*self.words, *self.numbers]


def read_tool_table(path: Path, columns: Columns) -> pd.DataFrame:
    """The words as categories, and the numbers, indexed by row."""
    if not path.is_file():
        raise BoxlessError(f"There is no file {path}.")
    is_parquet = path.suffix.lower() in (".parquet", ".pq")
    rows, decimal_comma = (
        (_read_parquet(path, columns), True) if is_parquet else _read_csv(path, columns)
    )
    if rows.empty:
        raise BoxlessError(f"{path} has a header, but no rows under it.")
    rows = rows.assign(**{name: n for name, n in columns.defaults.items() if name not in rows})
    for column in columns.words:
        rows[column] = rows[column].astype("str").astype("category")
        refuse(path, rows[column].isna() | (rows[column] == ""), f"it has no {column}.")
    for column in columns.numbers:
        rows[column] = _numbers(path, rows[column], decimal_comma)

    frame = rows["frame"]
    wrong = (frame < 1) | (frame % 1 != 0) | (frame >= 2**31)
    refuse(path, wrong, "the frame {} is not a whole number from 1 up.", frame)
    if rows[columns.corners].max().max() <= 1:
        raise BoxlessError(f"{path}: the boxes look like fractions of the picture. Give pixels.")
    for box, (x1, y1, x2, y2) in columns.boxes.items():
        refuse(
            path,
            (rows[x2] < rows[x1]) | (rows[y2] < rows[y1]),
            f"{box} ends before it starts. Give the top left and bottom right corners, "
            "not a width and a height.",
        )
    return rows.astype({"frame": np.int32})


def refuse(path: Path, wrong: pd.Series, cause: str, cells: pd.Series | None = None) -> None:
    """Stop at the first of the `wrong` rows. Its cell fills the {} of `cause`."""
    if wrong.any():
        row = wrong.idxmax()
        if cells is not None:
            cause = cause.replace("{}", repr(str(cells[wrong].iloc[0])[:80]), 1)
        others = f" {wrong.sum():,} rows are like it." if wrong.sum() > 1 else ""
        raise BoxlessError(f"{path}, row {row}: {cause}{others}")


def _read_csv(path: Path, columns: Columns) -> tuple[pd.DataFrame, bool]:
    sheet = read_sheet(path, columns.words)
    places = _places(path, sheet.header, columns)
    name_unused_columns(path, sheet, columns.known)
    refuse(
        path, sheet.overfull, "it has more cells than the header. Quote a cell with the delimiter."
    )
    typed = {name: sheet.column(place) for name, place in places.items()}
    numbers = {name: typed[name] for name in columns.numbers if name in typed}
    if sheet.decimal_comma and any(cells.str.contains(",").any() for cells in numbers.values()):
        numbers.pop("score", None)
        for name, cells in numbers.items():  # beside 0,9 a spreadsheet's 1.250 is 1250
            cause = f"{name} {{}} is ambiguous. Leave out the point, or make it a comma."
            refuse(path, cells.str.fullmatch(r"[1-9]\d?\.\d{3}"), cause, cells)
    return pd.DataFrame(typed), sheet.decimal_comma


def _read_parquet(path: Path, columns: Columns) -> pd.DataFrame:
    try:
        file = pq.ParquetFile(path)
        if file.metadata.num_rows > MAX_PARQUET_ROWS:
            raise BoxlessError(f"{path} has more than the limit of {MAX_PARQUET_ROWS:,} rows.")
        stored = file.schema_arrow.names
        places = _places(path, [column_name(name) for name in stored], columns)
        warn_of_columns(path, [name for name in stored if column_name(name) not in columns.known])
        table = file.read([stored[place] for place in places.values()])
    except (OSError, pa.ArrowException) as error:
        raise BoxlessError(f"{path} cannot be read as Parquet: {error}") from None
    rows = table.rename_columns(list(places)).to_pandas(ignore_metadata=True)
    return rows.set_axis(rows.index + 1)


def _places(path: Path, header: list[str], columns: Columns) -> dict[str, int]:
    known = columns.known
    if missing := [name for name in known if name not in (*header, *columns.defaults)]:
        raise BoxlessError(
            f"{path} has no column {', '.join(missing)}. It needs {', '.join(known)}."
        )
    if twice := [name for name in known if header.count(name) > 1]:
        raise BoxlessError(f"{path} has the column {twice[0]} twice.")
    return {name: header.index(name) for name in known if name in header}


def _numbers(path: Path, cells: pd.Series, decimal_comma: bool) -> pd.Series:
    values = cells
    if not pd.api.types.is_numeric_dtype(cells):
        text = cells.astype("str")
        if not decimal_comma or cells.name == "frame":
            ambiguous = text.str.fullmatch(r"[1-9]\d{0,2},\d{3}")
            refuse(path, ambiguous, f"{cells.name} {{}} is ambiguous. Leave out the comma.", cells)
        values = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
    values = values.astype(np.float64)
    refuse(path, ~(values.abs() < 1e30), f"{cells.name} {{}} is not a number.", cells)
    return values
