"""The rows of a user's labels.csv of triplets."""

from pathlib import Path

from boxless.core.errors import BoxlessError
from boxless.data.sheets.cells import COLUMNS, LabelRow, parse_row
from boxless.data.sheets.columns import check_columns, known_cells
from boxless.data.sheets.reading import Sheet, blaming_row, read_sheet

MOMENTS = ("frame", "time")
LOOKALIKES = {
    r"(.*_)?(time(stamp)?s?|frames?|start|begin|end|onset|sec(ond)?s?|ms)(_.*)?|t": (
        "looks like a moment, and without it every label would be on the middle frame. Name it "
        "'time' or 'frame', or add an empty column of that name."
    ),
}


def read_label_sheet(path: Path) -> list[LabelRow]:
    sheet = read_sheet(path)
    check_header(path, sheet)
    rows = []
    for number, record in sheet.records.items():
        with blaming_row(path, number):
            if cells := known_cells(record, sheet.header, COLUMNS):
                rows.append(parse_row(number, cells, decimal_comma=sheet.decimal_comma))
    if not rows:
        raise BoxlessError(f"{path} has a header, but no labels under it.")
    return rows


def check_header(path: Path, sheet: Sheet) -> None:
    if set(MOMENTS).isdisjoint(sheet.header):
        check_columns(path, sheet, COLUMNS, LOOKALIKES)
    else:  # either serves, so the other is not missed
        known = [name for name in COLUMNS if name in sheet.header or name not in MOMENTS]
        check_columns(path, sheet, known, {})
