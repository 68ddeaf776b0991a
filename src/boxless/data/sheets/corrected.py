"""This module reads the moments of a table of corrections, and not its boxes or verdicts."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from boxless.core.boxes import ROLES
from boxless.core.errors import BoxlessError
from boxless.core.text import Finder, finder, word_finder
from boxless.data.media.names import video_finder
from boxless.data.sheets.cells import CellError, parse_frame
from boxless.data.sheets.no_object import is_left_out
from boxless.data.sheets.reading import read_sheet
from boxless.data.sheets.rows import SheetRows
from boxless.storage.csv_files import unguarded
from boxless.vocabulary import NO_OBJECT

REQUIRED = ("video", *ROLES, "verdict")
MOMENT = ["video", *ROLES, "frame"]
NO_MOMENTS = pd.DataFrame(columns=MOMENT)


def corrected_moments(
    paths: Sequence[Path], videos: Sequence[str], classes: Sequence[str]
) -> pd.DataFrame:
    """The result has the MOMENT of each row with one. The full reading names every fault."""
    found = []
    for path in paths:
        with suppress(BoxlessError):
            rows = SheetRows(read_sheet(path, REQUIRED), MOMENT)
            parse_moments(rows, videos, classes)
            found.append(rows.table[MOMENT].dropna())
    return pd.concat(found) if found else NO_MOMENTS


def parse_moments(rows: SheetRows, videos: Sequence[str], classes: Sequence[str]) -> None:
    """Names get the dataset's spelling, or stay as typed: `limit` may have left them out."""
    table = rows.table
    spelt, is_alone = _spelling(word_finder(classes)), is_left_out(rows.filled("object"))
    table["subject"] = rows.parsed(table["subject"], spelt)
    table["object"] = rows.parsed(table["object"][~is_alone], spelt).mask(is_alone, NO_OBJECT)
    # A spreadsheet drops leading zeros.
    by_name, by_number = video_finder(videos), finder(videos, lambda name: name.lstrip("0"))
    table["video"] = rows.parsed(table["video"], _spelling(lambda v: by_name(v) or by_number(v)))
    table["frame"] = rows.parsed(rows.filled("frame"), parse_frame, "float")


def _spelling(find: Finder) -> Callable[[str], str]:
    def spelt(typed: str) -> str:
        fitting = find(name := unguarded(typed))
        if len(fitting) > 1:
            raise CellError(f"'{name}' could be {' or '.join(fitting[:5])}.")
        return fitting[0] if fitting else name

    return spelt
