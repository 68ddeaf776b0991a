"""A sheet's rows are judged a column at a time. Each faulty row is named with its first fault."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from boxless.core.errors import LISTED, BoxlessError
from boxless.data.sheets.cells import (
    CONTROL_CHARACTER,
    MAX_CELL_LENGTH,
    CellError,
    check_cell,
    filled,
)
from boxless.data.sheets.reading import Sheet, column_name
from boxless.vocabulary import Vocabulary

TYPESET = str.maketrans("‘’‐–—", "''---")  # by a word processor


class RowFaults(BoxlessError):  # noqa: N818
    """It names a sheet's faulty rows, so that they can all be mended at once."""

    vocabulary: Vocabulary | None = None  # of the sound rows


class SheetRows:
    """`table` starts as the sheet's `columns` as typed, by row. A reader parses them in place."""

    def __init__(self, sheet: Sheet, columns: Sequence[str]) -> None:
        if sheet.rows.empty:
            raise BoxlessError(f"{sheet.path} has a header, but no labels under it.")
        self.path, self.place, self.decimal_comma = sheet.path, sheet.place, sheet.decimal_comma
        typed = {name: sheet.column(i) for i, name in enumerate(sheet.header) if name in columns}
        self.table = pd.DataFrame(typed)
        self.sound = pd.Series(True, self.table.index)
        self._causes: dict[int, str] = {}  # by row
        self.refuse(
            sheet.overfull > 0,
            lambda row: (
                f"it has {sheet.overfull[row.name]} cells, and the header has "
                f"{len(sheet.header)}. Give each label its own row, and put quotation marks "
                "around a cell that holds the delimiter."
            ),
        )
        for name, cells in typed.items():
            odd = cells.str.contains(rf"\n|\r|{CONTROL_CHARACTER}|^#")
            self.parsed(cells[odd | (cells.str.len() > MAX_CELL_LENGTH)], partial(check_cell, name))
        again = self.sound  # the header, in joined files
        for name in columns[:2]:
            again = self.parsed(typed[name][again], column_name) == name
        self.sound &= (self.table != "").any(axis=1) & ~again

    def filled(self, column: str) -> pd.Series:
        """The cells come in their plain form, and are null if they are empty or absent."""
        if column not in self.table:
            return pd.Series(index=self.table.index, dtype="str")
        return self.parsed(self.table[column], filled)

    def parsed(self, cells: pd.Series, parse: Callable[[str], Any], kind: str = "str") -> pd.Series:
        """It parses each distinct cell of the sound rows once. Failures and other rows are null."""
        cells = cells[self.sound.reindex(cells.index)]
        codes, distinct = cells.factorize()
        values: list[Any] = [None] * len(distinct)
        causes: dict[int, str] = {}
        for code, text in enumerate(distinct.tolist()):
            try:
                values[code] = parse(str(text))
            except (CellError, BoxlessError) as error:
                causes[code] = str(error)
                if len(causes) == LISTED:  # no later row will be listed
                    break
        if causes:
            coded = pd.Series(codes, cells.index).reindex(self.table.index)
            self.refuse(coded.isin(causes), lambda row: causes[coded[row.name]])
        found = pd.Series(values, dtype=kind).array.take(codes, allow_fill=True)
        return pd.Series(found, cells.index).reindex(self.table.index)

    def refuse(self, wrong: pd.Series, cause: Callable[[Any], str]) -> None:
        """`cause` is given a row of `table`, and completes "labels.csv, row 7: "."""
        for place in np.flatnonzero(wrong & self.sound)[:LISTED].tolist():
            self._causes[self.table.index[place]] = cause(self.table.iloc[place])
        self.sound &= ~wrong

    def require(self, given: pd.DataFrame) -> None:
        """Each row must be true in every column of `given`, or it is said to lack that cell."""
        self.refuse(
            ~given.all(axis=1),
            lambda row: f"it has no {' and no '.join(given.columns[~given.loc[row.name]])}.",
        )

    def drop_faulty(self) -> None:
        """The refused rows leave `table`. If there are many, the reading stops here."""
        if len(self._causes) >= LISTED:
            raise RowFaults(f"{self._faults()}\nLater rows were not checked.")
        self.table, self.sound = self.table[self.sound], self.sound[self.sound]

    def raise_faults(self, vocabulary: Vocabulary | None = None) -> None:
        self.drop_faulty()
        if self._causes:
            faults = RowFaults(self._faults())
            faults.vocabulary = vocabulary
            raise faults

    def _faults(self) -> str:
        first = sorted(self._causes.items())[:LISTED]
        return "\n".join(f"{self.place(number)}: {cause}" for number, cause in first)

    def settle_splits(self) -> None:
        """All rows of a video take its first stated split, or else train."""
        stated = self.table["split"]
        first = stated.groupby(self.table["video"]).transform("first").fillna("train")
        self.refuse(
            stated.notna() & (stated != first),
            lambda row: (
                f"{row.video} is in both splits: in {row.split} here, "
                f"but in {first[row.name]} further up."
            ),
        )
        self.table["split"] = first

    def spell_alike(self, columns: Sequence[str]) -> None:
        """A file with both `sitting_on` and `sitting on`, or two apostrophes, means one word."""
        words = {word for name in columns for word in self.table[name].dropna().unique()}
        meant = {}
        for word in words:
            straight = word.translate(TYPESET)
            forms = (straight.replace("_", " "), word.replace("_", " "), straight, word)
            meant[word] = next(form for form in forms if form in words)
        for name in columns if set(meant.values()) != words else ():
            self.table[name] = self.table[name].map(meant).astype("str")

    def group_by(self, column: str) -> None:
        """Bring the rows of each value together, in the order of their first."""
        order = np.argsort(self.table[column].factorize()[0], kind="stable")
        self.table, self.sound = self.table.iloc[order], self.sound.iloc[order]
