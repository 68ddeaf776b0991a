"""The user's table of corrections, under the changes that were downloaded from the report.

The report never holds the table's own columns, so a download lies beside it and replaces nothing.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from boxless.core.boxes import BOXES
from boxless.core.errors import BoxlessError, some_of
from boxless.core.text import letters
from boxless.data.sheets.corrected import REQUIRED
from boxless.data.sheets.reading import read_sheet, row_fault
from boxless.grounding.candidates import CLASS_KEY
from boxless.scene_graphs.corrections.table import CORRECTIONS, DOWNLOAD_COLUMNS, read_corrections
from boxless.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

FIRST_DOWNLOAD = "corrections.csv"  # which becomes the table
CHANGES = ("added", "reversed", "removed")
OPPOSITE = {"right": "wrong", "wrong": "right"}
# How far a corner may lie from a change's, in pixels. A spreadsheet may round the table's.
TYPED_GAP, DOWNLOADED_GAP = 0.51, 0.051

Row = dict[str, Any]


def read_with_downloads(
    table: Path, downloads: Sequence[Path], weak_labels: pd.DataFrame, vocabulary: Vocabulary
) -> pd.DataFrame:
    """The result is CORRECTIONS, whose rows count on from file to file.

    A change holds only while its pair has the verdict that it had then, so an edited table wins.
    """
    kept: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    earlier: set[str] = set()
    last_row = 0
    for path in (table, *downloads):
        rows, overruled = _rows(path, weak_labels, vocabulary), []
        for row in rows:
            # A download repeats the changes of earlier ones, in case those were lost.
            first = row["first_download"]
            if first and any(name.startswith(first) for name in earlier):
                continue
            others = kept[tuple(row[name] for name in (*CLASS_KEY, "review"))]
            numbered = row | {"row": last_row + row["row"]}
            if path == table and not row["report_change"]:
                others.append(numbered | {"gap": TYPED_GAP})
            elif not _change(others, numbered | {"gap": DOWNLOADED_GAP}):
                overruled.append(str(row["row"]))
        if overruled:
            said = "%s, row %s: not used, since that pair's correction was changed elsewhere."
            logger.warning(said, path, some_of(overruled))
        earlier.add(FIRST_DOWNLOAD if path == table else path.name)
        last_row += max((row["row"] for row in rows), default=0)
    every = (row for own in kept.values() for row in own)
    return CORRECTIONS.from_rows(sorted(every, key=lambda row: row["row"]))


def _rows(path: Path, weak_labels: pd.DataFrame, vocabulary: Vocabulary) -> list[Row]:
    rows, sheet = read_corrections(path, weak_labels, vocabulary), read_sheet(path, REQUIRED)
    for name in DOWNLOAD_COLUMNS:
        has_it = name in sheet.header
        rows[name] = rows.row.map(sheet.column(sheet.header.index(name))) if has_it else ""
    found = [{str(name): cell for name, cell in row.items()} for row in rows.to_dict("records")]
    for row in found:
        row["first_download"] = row["first_download"].removesuffix(".csv")
        if row["report_change"] not in ("", *CHANGES):
            cause = f"the report_change '{row['report_change']}' is none of {', '.join(CHANGES)}."
            raise BoxlessError(row_fault(path, row["row"], cause))
    return found


def _change(rows: list[Row], change: Row) -> bool:
    """This changes `rows`, of one frame and classes, and says whether they now agree with it."""
    verdict, kind = change["verdict"], change["report_change"]
    before = {"reversed": OPPOSITE[verdict], "removed": verdict}.get(kind)
    after = None if kind == "removed" else verdict
    same = [row for row in rows if _is_same_pair(row, change)]
    if (found := same[-1]["verdict"] if same else None) != before:
        return found == after
    rows[:] = [row for row in rows if row not in same] + ([change] if after else [])
    return True


def _is_same_pair(row: Row, change: Row) -> bool:
    """A row without predicates is about any label of its classes, and an answer about none."""
    words = {letters(each["predicates"]) for each in (row, change)} - {""}
    is_near = all(abs(row[corner] - change[corner]) <= row["gap"] for corner in BOXES)
    return is_near and (len(words) < 2 or row["review"])
