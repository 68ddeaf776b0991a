"""Results for people and their spreadsheets."""

from pathlib import Path

import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.storage.atomic import atomic_path
from boxless.storage.documents import check_format_version

FORMAT_VERSION = 1
TEXT_COLUMNS = ["experiment", "backbone", "variant", "detector", "matcher", "name", "class"]
TEXT_COLUMNS += ["video", "subject", "predicate", "object", "other", "action"]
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
    return guarded(value) if isinstance(value, str) else value


def guarded(cell: str) -> str:
    """It adds the mark that keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell.startswith(FORMULA_STARTS, 1) else cell


def read_result_csv(path: Path) -> pd.DataFrame:
    """Read back the rows that `write_csv` was given."""
    text = dict.fromkeys(TEXT_COLUMNS, "str")  # a class may be called "007" or "null"
    try:
        rows = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
        versions = rows.pop("format_version").unique()
    except (ValueError, KeyError) as error:
        raise BoxlessError(f"{path} is damaged or not from boxless: {error}") from error
    for version in versions:
        check_format_version(path, int(version), FORMAT_VERSION)
    for column in rows.columns.intersection(list(text)):
        rows[column] = rows[column].map(unguarded, na_action="ignore").astype("str")
    return rows.fillna({"object": ""})  # of a subject alone
