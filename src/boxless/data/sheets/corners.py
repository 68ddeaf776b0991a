"""This module reads the boxes of a sheet's rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from boxless.data.sheets.cells import filled, parse_corner
from boxless.data.sheets.rows import SheetRows


def parse_boxes(rows: SheetRows, columns: Sequence[str]) -> None:
    """Each four of `columns` are a box. In a row they all become numbers, or are all null."""
    usual, unusual = {}, {}
    for column in columns:
        typed = rows.table.get(column, pd.Series(index=rows.table.index, dtype="str"))
        usual[column] = _usual_numbers(typed, rows.decimal_comma)
        unusual[column] = rows.parsed(typed[usual[column].isna()], filled).dropna()
        rows.table[column] = usual[column]
    absent = pd.DataFrame(
        {name: usual[name].isna() & ~rows.table.index.isin(unusual[name].index) for name in columns}
    )
    count = {4: "four", 8: "eight"}[len(columns)]
    rows.refuse(
        absent.any(axis=1) & ~absent.all(axis=1),
        lambda row: (
            f"it has no {', '.join(absent.columns[absent.loc[row.name]])}. "
            f"Give all {count} corners, or none."
        ),
    )
    for column, cells in unusual.items():
        if len(cells):
            parse = partial(parse_corner, column, decimal_comma=rows.decimal_comma)
            rows.table[column] = usual[column].fillna(rows.parsed(cells, parse, "float"))
    rows.refuse(
        (rows.table[list(columns)] <= 1).all(axis=1),
        lambda _: "its boxes look like fractions of the picture. Give them in pixels.",
    )
    for start in range(0, len(columns), 4):
        box = list(columns[start : start + 4])
        x1, y1, x2, y2 = (rows.table[name] for name in box)
        rows.refuse((x2 <= x1) | (y2 <= y1), partial(_empty, box))


def _usual_numbers(cells: pd.Series, decimal_comma: bool) -> pd.Series:
    """Corners may all differ, so Arrow converts those that leave no doubt. Others are null."""
    mark = "," if decimal_comma else r"\."
    is_usual = cells.str.fullmatch(rf"-?[0-9]{{1,9}}({mark}[0-9]+|[.,]([0-9]{{1,2}}|[0-9]{{4,}}))?")
    numbers = cells.where(is_usual).str.replace(",", ".").astype("float64[pyarrow]")
    return numbers.astype(np.float64)


def _empty(box: list[str], row: pd.Series) -> str:
    whose = box[0].replace("_x1", "'s box").replace("x1", "box")
    return (
        f"the {whose} ({', '.join(f'{row[name]:g}' for name in box)}) is empty. Give the top left "
        "and bottom right corners, not a width and a height."
    )
