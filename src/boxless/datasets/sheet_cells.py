"""Every cell of a sheet that is written like labels.csv, before any row is judged."""

import csv
import io
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

from boxless.datasets.label_cells import REQUIRED_COLUMNS
from boxless.datasets.label_sheet import _column_name, _find_header, _read_text, blaming_row

column_name = _column_name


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
