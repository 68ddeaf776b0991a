"""This module refuses times and frames that are well formed, but seem to be in another unit."""

from functools import partial
from typing import Any

import pandas as pd

from boxless.data.sheets.cells import POINT_GROUPED, ambiguous, parse_number
from boxless.data.sheets.rows import SheetRows

SECONDS = ["time", "start", "end"]
RATE_NAMES = ["fps", "frame_rate", "framerate"]
MINUTES_A_DAY = 1440  # a spreadsheet takes 1:05 for 65 minutes, where 65 seconds were meant


def mark_grouped_digits(rows: SheetRows) -> None:
    """Where commas are decimal, 1.250 may be 1250. This runs while the times are still text."""
    for name in rows.table.columns.intersection(SECONDS) if rows.decimal_comma else ():
        rows.table[f"{name}_grouped"] = rows.table[name].str.fullmatch(POINT_GROUPED)


def check_units(rows: SheetRows, rate: pd.Series, duration: pd.Series) -> None:
    """The `rate` and the `duration` are those of each row's video."""
    table, timed = rows.table, rows.table.columns.intersection(SECONDS)
    latest = table[timed].max(axis=1).groupby(table["video"]).transform("max")
    for name in timed:
        seconds = table[name]
        fits_as_days = (seconds * MINUTES_A_DAY <= duration + 1) & (seconds != seconds.round(3))
        rows.refuse(fits_as_days & ((latest < 1) | (seconds * rate < 0.5)), partial(_days, name))
        if (grouped := table.get(f"{name}_grouped")) is not None:
            rows.refuse(grouped & (seconds * 1000 <= duration + 1), partial(_thousands, name))
    for name in table.columns.intersection(RATE_NAMES):
        number = partial(parse_number, name, decimal_comma=True)
        stated = rows.parsed(rows.filled(name).where(table["frame"].notna()), number, "float")
        rows.refuse((stated / rate - 1).abs() > 0.01, partial(_other_rate, name, rate))


def _days(column: str, row: Any) -> str:
    return (
        f"the {column} {row[column]:g} looks like a spreadsheet's fraction of a day. Format the "
        "column as a time, or give seconds, with three decimals at most."
    )


def _thousands(column: str, row: Any) -> str:
    return ambiguous(f"the {column}", f"{row[column]:.3f}")


def _other_rate(column: str, rates: pd.Series, row: Any) -> str:
    return (
        f"its {column} is {row[column]}, but the frames of {row.typed} are counted at "
        f"{rates[row.name]:g} a second. Give a time in place of the frame."
    )
