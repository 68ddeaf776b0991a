"""Every cell of a sheet as a spreadsheet saves it or a person types it, before any is judged."""

import csv
import io
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from boxless.core.errors import BoxlessError
from boxless.core.text import plain, read_text
from boxless.data.sheets.cells import REQUIRED_COLUMNS, CellError

if TYPE_CHECKING:
    from _csv import Reader

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_TITLE_LINES = 50
MAX_CLOSING_BLANKS = 50  # blank rows past the limit
DELIMITERS = ",;\t|"
BATCH_ROWS = 20_000  # that are held as Python's strings at once
RECORD = pa.list_(pa.string())
# What other tools, such as BORIS, call a column. Their meaning varies, so they are only suggested.
OTHER_NAMES = {
    "video": r"(media|video|clip|file|image)_?(file|name|path|id)?(_name)?",
    "image": r"(image|img|picture|photo|file)_?(file|name|path|id)?",
    "subject": r"actor|agent|subject_(class|name)",
    "predicate": r"behaviou?r|action|verb|relation(ship)?|predicates",
    "object": r"modifiers?(_1)?|noun|target|object_(class|name)",
    "class": r"(label|category|class)_?(name)?",
    "end": r"stop(_s)?",
}


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    header_row: int
    records: pa.ChunkedArray  # each row's stripped cells; no row is blank
    widths: pd.Series  # of each record, by its row as a spreadsheet numbers them
    overfull: pd.Series  # whether it has a cell past the header's last
    decimal_comma: bool

    def column(self, place: int) -> pd.Series:
        """By row. A row that ends before it has an empty cell."""
        cells = pc.list_slice(self.records, place, place + 1, return_fixed_size_list=True)
        return pd.Series(pc.list_flatten(cells).fill_null(""), self.widths.index, "str")


def read_sheet(path: Path, required: tuple[str, ...] = REQUIRED_COLUMNS) -> Sheet:
    lines = _read_lines(path)
    title_lines, delimiter = _find_header(path, lines, required)
    _check_length(path, lines, title_lines, delimiter)
    records = _records(path, lines, title_lines, delimiter, len(required) - 1)
    header_row, typed = next(records)
    body = ((number, cells) for number, cells in records if cells != typed)
    numbers, overfull, parts = array("i"), array("b"), []
    while batch := dict(islice(body, BATCH_ROWS)):
        numbers.extend(batch)
        overfull.extend(any(cells[len(typed) :]) for cells in batch.values())
        parts.append(pa.array(list(batch.values()), RECORD))
    stored, index = pa.chunked_array(parts, RECORD), pd.Index(np.array(numbers))
    return Sheet(
        [column_name(cell) for cell in typed],
        header_row,
        stored,
        pd.Series(pc.list_value_length(stored).to_numpy(), index),
        pd.Series(np.array(overfull, bool), index),
        decimal_comma=delimiter == ";",
    )


def row_fault(path: Path, number: int, cause: object) -> str:
    return f"{path}, row {number}: {cause}"


def _check_length(path: Path, lines: TextIO, title_lines: int, delimiter: str) -> None:
    """Rows are counted before any is kept, and only if there are enough lines for too many."""
    lines.seek(0)
    if any(islice(lines, title_lines + 1 + MAX_ROWS, None)):
        with suppress(csv.Error):  # `_records` names its row
            reader = _reader(lines, title_lines, delimiter)
            past = list(islice(reader, 1 + MAX_ROWS, 2 + MAX_ROWS + MAX_CLOSING_BLANKS))
            if len(past) > MAX_CLOSING_BLANKS or any(map(str.strip, chain(*past))):
                raise BoxlessError(f"{path} has more than the limit of {MAX_ROWS:,} rows.")


def _reader(lines: TextIO, title_lines: int, delimiter: str) -> "Reader":
    lines.seek(0)
    below_title = islice(lines, title_lines, None)
    return csv.reader(below_title, delimiter=delimiter, skipinitialspace=True, strict=True)


def _records(
    path: Path, lines: TextIO, title_lines: int, delimiter: str, fewest_delimiters: int
) -> Iterator[tuple[int, list[str]]]:
    """The number and the cells of each row that is not blank, from the header on."""
    reader, number, lines_read = _reader(lines, title_lines, delimiter), title_lines, 0
    try:
        for number, record in enumerate(reader, title_lines + 1):
            if reader.line_num > lines_read + 1 and not _is_workbook(path):
                _check_quotes(record, delimiter, fewest_delimiters)
            lines_read, cells = reader.line_num, [*map(str.strip, record)]
            if any(cells):
                yield number, cells
    except CellError as error:
        raise BoxlessError(row_fault(path, number, error)) from None
    except csv.Error as error:
        cause = f"check its quotation marks ({error})."
        raise BoxlessError(row_fault(path, number + 1, cause)) from None


def _check_quotes(record: list[str], delimiter: str, fewest: int) -> None:
    """Two stray quotation marks would make one cell of all the rows between them."""
    for place, cell in enumerate(record):
        if "\n" in cell and any(
            line.count(delimiter) >= max(place, fewest) for line in cell.split("\n")
        ):
            raise CellError(
                f"the quotation mark before {cell[:20]!r} takes the next rows into its cell. "
                "Remove it, or put that cell on one line."
            )


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def _read_lines(path: Path) -> TextIO:
    try:
        _check_size(path, path.stat().st_size)
        text = _first_worksheet(path) if _is_workbook(path) else read_text(path)
    except OSError as error:
        raise BoxlessError(f"{path} cannot be read: {error.strerror or error}.") from None
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")  # StringIO takes 4 bytes a letter


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise BoxlessError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")


def _first_worksheet(path: Path) -> str:
    from boxless.data.sheets.workbook import first_worksheet  # openpyxl is slow to import

    try:
        with ZipFile(path) as parts:
            _check_size(path, sum(part.file_size for part in parts.infolist()))
        return first_worksheet(path)
    except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise BoxlessError(f"{path} cannot be read as a workbook: {error}.") from None


def _find_header(path: Path, lines: Iterable[str], required: tuple[str, ...]) -> tuple[int, str]:
    """The number of lines above the header, and the delimiter that the header uses."""
    candidates = []
    for index, line in enumerate(islice(lines, MAX_TITLE_LINES + 1)):
        for delimiter in DELIMITERS:
            typed = {column_name(cell): cell for cell in line[:10_000].split(delimiter)}
            missing = [name for name in required if name not in typed]
            if not missing:
                return index, delimiter
            renames = _renames(typed, [*missing, "end"] if "start" in typed else missing)
            candidates.append((len(missing) - len(renames), index, missing, renames))
    wanted = f"the columns {', '.join(required)}, parted by commas, semicolons or tabs"
    if candidates and min(candidates)[0] < len(required):
        _, index, missing, renames = min(candidates)
        advice = f" If they mean the same, rename {', '.join(renames)}." if renames else ""
        raise BoxlessError(
            f"{path}, row {index + 1}: the header has no {' and no '.join(missing)}. "
            f"It needs {wanted}.{advice}"
        )
    raise BoxlessError(f"{path} has no header in its first {MAX_TITLE_LINES} rows, with {wanted}.")


def _renames(typed: dict[str, str], wanted: list[str]) -> list[str]:
    """`typed` has a header's cells under their names."""
    found = {
        name: cell.strip().strip('"')
        for name in wanted
        for other, cell in typed.items()
        if name not in typed and re.fullmatch(OTHER_NAMES.get(name, name), other)
    }
    return [f"'{cell}' to {name}" for name, cell in found.items()]


def column_name(cell: str) -> str:
    """`Subject X1`, `subject-x1` and `subject_x1` are one name."""
    name = "_".join(re.findall(r"[^\W_]+", plain(cell)))
    return re.sub(r"^(time|start|end)_(s|sec|seconds)$", r"\1", name)
