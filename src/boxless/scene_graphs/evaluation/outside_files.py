"""Anyone's table of scored triplets, from CSV or Parquet, with its numbers checked."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from boxless.core.boxes import BOXES, OBJECT_BOX, SUBJECT_BOX
from boxless.core.errors import BoxlessError
from boxless.data.sheets.columns import name_unused_columns, warn_of_columns
from boxless.data.sheets.reading import column_name, read_sheet

WORDS = ["video", "subject", "predicate", "object"]
NUMBERS = ["frame", "score", *BOXES]
KNOWN = [*WORDS, *NUMBERS]
MAX_PARQUET_ROWS = 20_000_000


def read_triplet_file(path: Path) -> pd.DataFrame:
    """WORDS as categories and NUMBERS, indexed by row. With no `frame` column, all are frame 1."""
    if not path.is_file():
        raise BoxlessError(f"There is no file {path}.")
    is_parquet = path.suffix.lower() in (".parquet", ".pq")
    rows, decimal_comma = (_read_parquet(path), True) if is_parquet else _read_csv(path)
    if rows.empty:
        raise BoxlessError(f"{path} has no predictions.")
    if "frame" not in rows:
        rows["frame"] = 1
    for column in WORDS:
        rows[column] = rows[column].astype("str").astype("category")
        refuse(path, rows[column].isna() | (rows[column] == ""), f"it has no {column}.")
    for column in NUMBERS:
        rows[column] = _numbers(path, rows[column], decimal_comma)

    frame = rows["frame"]
    wrong = (frame < 1) | (frame % 1 != 0) | (frame >= 2**31)
    refuse(path, wrong, "the frame {} is not a whole number from 1 up.", frame)
    if rows[BOXES].max().max() <= 1:
        raise BoxlessError(f"{path}: the boxes look like fractions of the picture. Give pixels.")
    for role, (x1, y1, x2, y2) in (("subject", SUBJECT_BOX), ("object", OBJECT_BOX)):
        refuse(
            path,
            (rows[x2] < rows[x1]) | (rows[y2] < rows[y1]),
            f"the {role}'s box ends before it starts. Give the top left and bottom right corners, "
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


def _read_csv(path: Path) -> tuple[pd.DataFrame, bool]:
    sheet = read_sheet(path)
    places = _places(path, sheet.header)
    name_unused_columns(path, sheet, KNOWN)
    refuse(
        path, sheet.overfull, "it has more cells than the header. Quote a cell with the delimiter."
    )
    columns = {name: sheet.column(place) for name, place in places.items()}
    numbers = {name: columns[name] for name in NUMBERS if name in columns}
    if sheet.decimal_comma and any(cells.str.contains(",").any() for cells in numbers.values()):
        numbers.pop("score")
        for name, cells in numbers.items():  # beside 0,9 a spreadsheet's 1.250 is 1250
            cause = f"{name} {{}} is ambiguous. Leave out the point, or make it a comma."
            refuse(path, cells.str.fullmatch(r"[1-9]\d?\.\d{3}"), cause, cells)
    return pd.DataFrame(columns), sheet.decimal_comma


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        file = pq.ParquetFile(path)
        if file.metadata.num_rows > MAX_PARQUET_ROWS:
            raise BoxlessError(f"{path} has more than the limit of {MAX_PARQUET_ROWS:,} rows.")
        stored = file.schema_arrow.names
        places = _places(path, [column_name(name) for name in stored])
        warn_of_columns(path, [name for name in stored if column_name(name) not in KNOWN])
        table = file.read([stored[place] for place in places.values()])
    except (OSError, pa.ArrowException) as error:
        raise BoxlessError(f"{path} cannot be read as Parquet: {error}") from None
    rows = table.rename_columns(list(places)).to_pandas(ignore_metadata=True)
    return rows.set_axis(rows.index + 1)


def _places(path: Path, header: list[str]) -> dict[str, int]:
    if missing := [name for name in KNOWN if name not in header and name != "frame"]:
        raise BoxlessError(
            f"{path} has no column {', '.join(missing)}. It needs {', '.join(KNOWN)}."
        )
    if twice := [name for name in KNOWN if header.count(name) > 1]:
        raise BoxlessError(f"{path} has the column {twice[0]} twice.")
    return {name: header.index(name) for name in KNOWN if name in header}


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
