"""This module reads a workbook's first sheet, with each cell as a spreadsheet shows it."""

import logging
import re
from contextlib import closing
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook  # type: ignore[import-untyped]

from boxless.core.errors import BoxlessError, some_of

logger = logging.getLogger(__name__)


def first_worksheet(path: Path) -> list[list[str]]:
    """The result has the cells of each row. A cell merged over several rows belongs to each."""
    # Only the slow way of loading tells of merged cells, and formulas need a second loading.
    has_merges, has_formulas = _has_element(path, b"mergeCell"), _has_element(path, b"f")
    with closing(load_workbook(path, read_only=not has_merges, data_only=True)) as book:
        sheet, *others = book.worksheets
        if not has_merges:
            sheet.reset_dimensions()  # which some programs misstate
        rows = [["" if value is None else str(value) for value in row] for row in sheet.values]
        for merged in sheet.merged_cells.ranges if has_merges else ():
            top, *below = rows[merged.min_row - 1 : merged.max_row]
            for row in below:
                row[merged.min_col - 1] = top[merged.min_col - 1]
        if has_formulas:
            _check_formulas(path, sheet)
    if others:
        names = some_of(each.title for each in others)
        logger.warning("%s: only the first sheet is read, not %s.", path, names)
    return rows


def _has_element(path: Path, name: bytes) -> bool:
    with ZipFile(path) as parts:
        sheets = (part for part in parts.namelist() if "worksheets/" in part)
        return any(re.search(rb"<(\w+:)?%s[ >]" % name, parts.read(part)) for part in sheets)


def _check_formulas(path: Path, computed: Any) -> None:
    """A formula that a program wrote has no value until a spreadsheet has saved it."""
    with closing(load_workbook(path, read_only=True)) as book:
        book.worksheets[0].reset_dimensions()
        for formulas, values in zip(book.worksheets[0].rows, computed.rows, strict=False):
            for cell, value in zip(formulas, values, strict=False):
                if cell.data_type == "f" and value.value is None and value.data_type == "n":
                    raise BoxlessError(
                        f"{path}: the formula in {cell.coordinate} has no stored value. Open the "
                        "file in a spreadsheet, and save it."
                    )
