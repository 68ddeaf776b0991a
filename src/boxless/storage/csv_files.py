"""Results for people and their spreadsheets."""

from pathlib import Path

import pandas as pd

from boxless.storage.atomic import atomic_path

FORMAT_VERSION = 1
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(rows: pd.DataFrame, path: Path) -> None:
    """Write `rows` with a format version, flags as true and false, and no text as a formula."""
    with atomic_path(path) as partial:
        # As objects, or integers with a gap among them would become floats.
        cells = rows.round(6).astype(object).map(_cell).assign(format_version=FORMAT_VERSION)
        cells.to_csv(partial, index=False, lineterminator="\n")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"
    return value
