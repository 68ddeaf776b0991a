"""Every cell of a sheet as a spreadsheet saves it or a person types it, before any is judged."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

from boxless.datasets.label_cells import REQUIRED_COLUMNS, CellError
from boxless.errors import BoxlessError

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
    lines = islice(io.StringIO(text), title_lines, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    records = {}
    for number in count(title_lines + 1):
        with blaming_row(path, number):
            record = next(reader, None)
        if record is None:
            break
        if any(cells := [cell.strip() for cell in record]):
            records[number] = cells
    typed = records[title_lines + 1]
    body = {number: cells for number, cells in records.items() if cells != typed}
    header = [column_name(cell) for cell in typed]
    return Sheet(header, title_lines + 1, body, decimal_comma=delimiter == ";")


@contextmanager
def blaming_row(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except (CellError, BoxlessError) as error:
        raise BoxlessError(f"{path}, row {number}: {error}") from None
    except csv.Error as error:
        raise BoxlessError(f"{path}, row {number}: check its quotation marks ({error}).") from None


def _read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise BoxlessError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BoxlessError(
            f"{path}, row {line}: the text is not UTF-8. Save the file as 'CSV UTF-8'."
        ) from None
    except OSError as error:
        raise BoxlessError(f"{path} cannot be read: {error.strerror}.") from None
    if text.count("\n") > MAX_ROWS:
        raise BoxlessError(f"{path} has more than the limit of {MAX_ROWS:,} rows.")
    return text


def _find_header(path: Path, text: str, required: tuple[str, ...]) -> tuple[int, str]:
    """The number of lines above the header, and the delimiter that the header uses."""
    candidates = []
    for index, line in enumerate(islice(io.StringIO(text), MAX_TITLE_LINES + 1)):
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
    name = "_".join(re.findall(r"[^\W_]+", cell.lower()))
    return "time" if name in ("time_s", "time_sec", "time_seconds") else name
