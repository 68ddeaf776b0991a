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
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"
    return value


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
    guarded = tuple(f"'{start}" for start in FORMULA_STARTS)
    for column in rows.columns.intersection(list(text)):
        cells = rows[column]
        rows[column] = cells.mask(cells.str.startswith(guarded), cells.str[1:])
    return rows.fillna({"object": ""})  # of a subject alone
