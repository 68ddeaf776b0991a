"""The rows of a user's labels.csv of triplets."""

from difflib import get_close_matches
from pathlib import Path

from boxless.datasets.label_cells import COLUMNS, REQUIRED_COLUMNS, CellError, LabelRow, parse_row
from boxless.datasets.sheet_cells import blaming_row, column_name, read_sheet
from boxless.errors import BoxlessError


def read_label_sheet(path: Path) -> list[LabelRow]:
    sheet = read_sheet(path)
    with blaming_row(path, sheet.header_row):
        check_header(sheet.header)
    rows = []
    for number, record in sheet.records.items():
        with blaming_row(path, number):
            if cells := cells_by_column(record, sheet.header):
                rows.append(parse_row(number, cells, decimal_comma=sheet.decimal_comma))
    if not rows:
        raise BoxlessError(f"{path} has a header, but no labels under it.")
    return rows


def check_header(header: list[str]) -> None:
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


def cells_by_column(cells: list[str], header: list[str]) -> dict[str, str]:
    """The cells of known columns; none for a blank row, or the header again in joined files."""
    if any(cells[len(header) :]):
        raise CellError(
            f"it has {len(cells)} cells, and the header has {len(header)}. "
            "Put quotation marks around a cell that holds the delimiter."
        )
    known = {name: cell for name, cell in zip(header, cells, strict=False) if name in COLUMNS}
    is_header = all(column_name(known.get(name, "")) == name for name in REQUIRED_COLUMNS)
    return known if any(known.values()) and not is_header else {}
