"""A reader fills a table with a few rows at a time, or with many at once."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from boxless.storage.parquet import Table

WAITING_ROWS = 50_000  # a row takes ten times the memory as a dictionary


class GatheredRows:
    def __init__(self, kind: Table) -> None:
        self._kind, self._parts = kind, [kind.from_rows()]
        self._waiting: list[Mapping[str, Any]] = []

    def add(self, rows: Iterable[Mapping[str, Any]]) -> None:
        self._waiting += rows
        if len(self._waiting) > WAITING_ROWS:
            self._convert_waiting()

    def add_table(self, rows: pd.DataFrame) -> None:
        """It must have all the columns, and may have more."""
        self._convert_waiting()
        self._parts.append(rows[self._kind.columns].astype(self._parts[0].dtypes))

    def replace(self, rows: pd.DataFrame) -> None:
        self._parts, self._waiting = [rows], []

    @property
    def table(self) -> pd.DataFrame:
        """The result is every row so far, in the order of adding."""
        self._convert_waiting()
        self._parts = [pd.concat(self._parts, ignore_index=True)]
        return self._parts[0]

    def _convert_waiting(self) -> None:
        if self._waiting:
            self._parts.append(self._kind.from_rows(self._waiting))
            self._waiting = []
