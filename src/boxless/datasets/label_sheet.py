"""A user's labels.csv, as a spreadsheet saves it or a person types it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import count, islice
from pathlib import Path

from boxless.datasets.label_cells import COLUMNS, REQUIRED_COLUMNS, CellError, LabelRow, parse_row
from boxless.errors import BoxlessError

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_TITLE_LINES = 50
DELIMITERS = ",;\t|"


def read_label_sheet(path: Path) -> list[LabelRow]:
    text = _read_text(path)
    title_lines, delimiter = _find_header(path, text)
    lines = islice(io.StringIO(text), title_lines, None)
    records = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    with blaming_row(path, title_lines + 1):
        header = [_column_name(cell) for cell in next(records)]
        _check_header(header)
    rows = []
    for number in count(title_lines + 2):
        with blaming_row(path, number):
            record = next(records, None)
            if record is None:
                break
            if cells := _cells_by_column(record, header):
                rows.append(parse_row(number, cells, decimal_comma=delimiter == ";"))
    if not rows:
        raise BoxlessError(f"{path} has a header, but no labels under it.")
    return rows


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


def _find_header(
    path: Path, text: str, required: tuple[str, ...] = REQUIRED_COLUMNS
) -> tuple[int, str]:
    """The number of lines above the header, and the delimiter that the header uses."""
    candidates = []
    for index, line in enumerate(islice(io.StringIO(text), MAX_TITLE_LINES + 1)):
        for delimiter in DELIMITERS:
            names = {_column_name(cell) for cell in line[:10_000].split(delimiter)}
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


def _column_name(cell: str) -> str:
    """`Subject X1`, `subject-x1` and `subject_x1` are one name."""
    name = "_".join(re.findall(r"[^\W_]+", cell.lower()))
    return "time" if name in ("time_s", "time_sec", "time_seconds") else name


def _check_header(header: list[str]) -> None:
    """Other columns are the user's own, but ignoring a misspelt one would change the labels."""
    absent = [name for name in COLUMNS if name not in header]
    if "frame" in header or "time" in header:
        absent = [name for name in absent if name not in ("frame", "time")]
    for name in header:
        if name in COLUMNS:
            if header.count(name) > 1:
                raise CellError(f"the header has the column {name} twice.")
        elif near := [known for known in absent if name.startswith(known)] or get_close_matches(
            name, absent, n=1, cutoff=0.8
        ):
            raise CellError(
                f"the column '{name}' is unknown. Did you mean '{near[0]}'? "
                "If it is a note of your own, give it a name less like that."
            )


def _cells_by_column(record: list[str], header: list[str]) -> dict[str, str]:
    """The cells of known columns; none for a blank row, or the header again in joined files."""
    cells = [cell.strip() for cell in record]
    if any(cells[len(header) :]):
        raise CellError(
            f"it has {len(cells)} cells, and the header has {len(header)}. "
            "Put quotation marks around a cell that holds the delimiter."
        )
    known = {name: cell for name, cell in zip(header, cells, strict=False) if name in COLUMNS}
    is_header = all(_column_name(known.get(name, "")) == name for name in REQUIRED_COLUMNS)
    return known if any(known.values()) and not is_header else {}
