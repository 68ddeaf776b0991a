"""Every cell of a sheet as a spreadsheet saves it or a person types it, before any is judged."""

import csv
import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from boxless.core.errors import BoxlessError, some_of
from boxless.core.text import plain, read_text
from boxless.data.sheets.cells import REQUIRED_COLUMNS, CellError

logger = logging.getLogger(__name__)

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_TITLE_LINES = 50
DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    header_row: int
    records: dict[int, list[str]]  # by row, as a spreadsheet numbers them; none is blank
    decimal_comma: bool


def read_sheet(path: Path, required: tuple[str, ...] = REQUIRED_COLUMNS) -> Sheet:
    text = _read_text(path)
    title_lines, delimiter = _find_header(path, text, required)
    lines = islice(io.StringIO(text, newline=None), title_lines, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    header: list[str] = []
    records = {}
    for number in count(title_lines + 1):
        with blaming_row(path, number):
            record = next(reader, None)
            if record is None:
                break
            header = header or [column_name(cell) for cell in record]
            if not _is_workbook(path):
                _check_quotes(record, delimiter, len(required) - 1)
        if any(cells := [cell.strip() for cell in record]):
            records[number] = cells
    if max(records) > title_lines + 1 + MAX_ROWS:
        raise BoxlessError(f"{path} has more than the limit of {MAX_ROWS:,} rows.")
    typed = records[title_lines + 1]
    body = {number: cells for number, cells in records.items() if cells != typed}
    return Sheet(header, title_lines + 1, body, decimal_comma=delimiter == ";")


@contextmanager
def blaming_row(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except (CellError, BoxlessError) as error:
        raise BoxlessError(f"{path}, row {number}: {error}") from None
    except csv.Error as error:
        raise BoxlessError(f"{path}, row {number}: check its quotation marks ({error}).") from None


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


def _read_text(path: Path) -> str:
    try:
        _check_size(path, path.stat().st_size)
        text = _first_worksheet(path) if _is_workbook(path) else read_text(path)
    except OSError as error:
        raise BoxlessError(f"{path} cannot be read: {error.strerror or error}.") from None
    if text.count("\n") > MAX_TITLE_LINES + 1 + MAX_ROWS:
        raise BoxlessError(f"{path} has more than the limit of {MAX_ROWS:,} rows.")
    return text


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise BoxlessError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")


def _first_worksheet(path: Path) -> str:
    """As the text of a CSV file."""
    import pandas as pd  # planning a run imports this module, and must stay quick

    try:
        with ZipFile(path) as parts:
            _check_size(path, sum(part.file_size for part in parts.infolist()))
        with pd.ExcelFile(path, engine="openpyxl") as book:
            first, *others = map(str, book.sheet_names)
            cells = pd.read_excel(book, first, header=None, dtype=str, na_filter=False)
    except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise BoxlessError(f"{path} cannot be read as a workbook: {error}.") from None
    if others:
        logger.warning("%s: only the first sheet is read, not %s.", path, some_of(others))
    return cells.to_csv(header=False, index=False)


def _find_header(path: Path, text: str, required: tuple[str, ...]) -> tuple[int, str]:
    """The number of lines above the header, and the delimiter that the header uses."""
    candidates = []
    for index, line in enumerate(islice(io.StringIO(text, newline=None), MAX_TITLE_LINES + 1)):
        for delimiter in DELIMITERS:
            names = {column_name(cell) for cell in line[:10_000].split(delimiter)}
            missing = [name for name in required if name not in names]
            if not missing:
                return index, delimiter
            candidates.append((len(missing), index, missing))
    wanted = f"the columns {', '.join(required)}, parted by commas, semicolons or tabs"
    if candidates and min(candidates)[0] < len(required):
        _, index, missing = min(candidates)
        raise BoxlessError(
            f"{path}, row {index + 1}: the header has no {' and no '.join(missing)}. "
            f"It needs {wanted}."
        )
    raise BoxlessError(f"{path} has no header in its first {MAX_TITLE_LINES} rows, with {wanted}.")


def column_name(cell: str) -> str:
    """`Subject X1`, `subject-x1` and `subject_x1` are one name."""
    name = "_".join(re.findall(r"[^\W_]+", plain(cell)))
    return "time" if name in ("time_s", "time_sec", "time_seconds") else name
