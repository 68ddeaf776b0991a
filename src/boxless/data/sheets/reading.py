"""This module reads the cells of a CSV file or a workbook, and judges none of them."""

import csv
import io
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Self
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from boxless.core.errors import BoxlessError
from boxless.core.text import plain, read_text
from boxless.data.reading import parsing

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_TITLE_LINES = 50
DELIMITERS = ",;\t|"
BATCH_ROWS = 20_000  # that are held as Python's strings at once
RECORD = pa.list_(pa.string())
# What other tools call a column. Their meaning varies, so they are only suggested.
OTHER_NAMES = {
    "video": r"(media|video|clip|file|image)_?(file|name|path|id)?(_name)?",
    "image": r"(image|img|picture|photo|file)_?(file|name|path|id)?",
    "subject": r"actor|agent|subject_(class|name)",
    "predicate": r"behaviou?r|action|verb|relation(ship)?|predicates",
    "object": r"modifiers?(_1)?|noun|target|object_(class|name)",
    "class": r"(label|category|class)_?(name)?",
    "end": r"stop(_s)?",
}

Records = Iterator[list[str]]  # the cells of each row, from the header on
Title = list[list[str]]  # the cells of each row above the header


class NoHeaderError(BoxlessError):
    """A sheet lacks the columns that its reader needs, so it may be of another kind."""


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: list[str]
    header_row: int
    rows: pd.Index  # as a spreadsheet numbers them; none is blank
    records: pa.ChunkedArray  # each row's stripped cells
    overfull: pd.Series  # by row: its number of cells if one lies past the header's last, else 0
    decimal_comma: bool
    title: Title
    places: Sequence[str] = ()  # if its rows come from other files, where each is found

    @classmethod
    def of_rows(cls, path: Path, rows: Sequence[Mapping[str, str]], places: Sequence[str]) -> Self:
        header = list(dict.fromkeys(name for row in rows for name in row))
        records = pa.chunked_array([[[row.get(n, "") for n in header] for row in rows]], RECORD)
        numbers = pd.RangeIndex(len(rows))
        return cls(path, header, 0, numbers, records, pd.Series(0, numbers), False, [], places)

    def place(self, row: int) -> str:
        return self.places[row] if self.places else f"{self.path}, row {row}"

    def column(self, place: int) -> pd.Series:
        """The result has a cell for each row, which is empty if the row ends before `place`."""
        cells = pc.list_slice(self.records, place, place + 1, return_fixed_size_list=True)
        return pd.Series(pc.list_flatten(cells).fill_null(""), self.rows, "str")


def read_sheet(path: Path, required: Sequence[str]) -> Sheet:
    """The header is the first row that has all the `required` columns."""
    read = _read_workbook if path.suffix.lower() == ".xlsx" else _read_csv
    try:
        _check_size(path, path.stat().st_size)
        title, delimiter, records = read(path, required)
    except OSError as error:
        raise BoxlessError(f"{path} cannot be read: {error.strerror or error}.") from None
    header_row = len(title) + 1
    stripped = ([*map(str.strip, record)] for record in records)
    typed = next(stripped)
    numbered = enumerate(stripped, header_row + 1)
    body = ((number, cells) for number, cells in numbered if any(cells) and cells != typed)
    numbers, overfull, parts = array("i"), array("i"), []
    while batch := dict(islice(body, BATCH_ROWS)):
        numbers.extend(batch)
        if numbers[-1] > header_row + MAX_ROWS:
            raise BoxlessError(f"{path} has more than the limit of {MAX_ROWS:,} rows.")
        overfull.extend(len(cells) if any(cells[len(typed) :]) else 0 for cells in batch.values())
        parts.append(pa.array(list(batch.values()), RECORD))
    header, rows = [column_name(cell) for cell in typed], pd.Index(np.array(numbers))
    stored, counts = pa.chunked_array(parts, RECORD), pd.Series(np.array(overfull), rows)
    return Sheet(path, header, header_row, rows, stored, counts, delimiter == ";", title)


def row_fault(path: Path, number: int, cause: object) -> str:
    return f"{path}, row {number}: {cause}"


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise BoxlessError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")


def _read_workbook(path: Path, required: Sequence[str]) -> tuple[Title, str, Records]:
    from boxless.data.sheets.workbook import first_worksheet  # openpyxl is slow to import

    with parsing(path, "a workbook", BadZipFile, SyntaxError), ZipFile(path) as parts:
        _check_size(path, sum(part.file_size for part in parts.infolist()))
        rows = first_worksheet(path)
    tries = ((number, "", cells) for number, cells in enumerate(rows[: MAX_TITLE_LINES + 1], 1))
    header_row, delimiter = _find_header(path, tries, required, "each in a cell of its own")
    return rows[: header_row - 1], delimiter, islice(rows, header_row - 1, None)


def _read_csv(path: Path, required: Sequence[str]) -> tuple[Title, str, Records]:
    # StringIO would take 4 bytes a letter.
    lines = io.TextIOWrapper(io.BytesIO(read_text(path).encode()), "utf-8")
    top = list(islice(lines, MAX_TITLE_LINES + 1))
    tries = (
        (number, delimiter, line[:10_000].split(delimiter))
        for number, line in enumerate(top, 1)
        for delimiter in DELIMITERS
    )
    row, delimiter = _find_header(path, tries, required, "parted by commas, semicolons or tabs")
    below_title = chain(top[row - 1 :], lines)
    title = [line.replace('"', "").split(delimiter) for line in top[: row - 1]]
    return title, delimiter, _csv_records(path, below_title, row, delimiter, len(required) - 1)


def _csv_records(
    path: Path, lines: Iterable[str], row: int, delimiter: str, fewest_delimiters: int
) -> Records:
    """The first of the `lines` begins the sheet's `row`."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    lines_read = 0
    try:
        for record in reader:
            # Two stray quotation marks would make one cell of all the rows between them.
            for place, cell in enumerate(record) if reader.line_num > lines_read + 1 else ():
                most_delimiters = max(line.count(delimiter) for line in cell.split("\n"))
                if "\n" in cell and most_delimiters >= max(place, fewest_delimiters):
                    cause = (
                        f"the quotation mark before {cell[:20]!r} takes the next rows into its "
                        "cell. Remove it, or put that cell on one line."
                    )
                    raise BoxlessError(row_fault(path, row, cause))
            yield record
            row, lines_read = row + 1, reader.line_num
    except csv.Error as error:
        raise BoxlessError(row_fault(path, row, f"check its quotation marks ({error}).")) from None


def _find_header(
    path: Path, tries: Iterable[tuple[int, str, list[str]]], required: Sequence[str], layout: str
) -> tuple[int, str]:
    """Each try has a row's number, a delimiter, and the cells it gives. The first to fit wins."""
    candidates = []
    for number, delimiter, cells in tries:
        typed = {column_name(cell): cell for cell in cells}
        missing = [name for name in required if name not in typed]
        if not missing:
            return number, delimiter
        renames = _renames(typed, [*missing, "end"] if "start" in typed else missing)
        candidates.append((len(missing) - len(renames), number, missing, renames))
    wanted = f"the columns {', '.join(required)}, {layout}"
    if candidates and min(candidates)[0] < len(required):
        _, number, missing, renames = min(candidates)
        advice = f" If they mean the same, rename {', '.join(renames)}." if renames else ""
        cause = f"the header has no {' and no '.join(missing)}. It needs {wanted}.{advice}"
        raise NoHeaderError(row_fault(path, number, cause))
    raise NoHeaderError(f"{path} has no header in its first {MAX_TITLE_LINES} rows, with {wanted}.")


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
