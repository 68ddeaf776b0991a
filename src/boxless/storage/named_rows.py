"""A table's rows by the name under which their frame or label is kept."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd


def name_of(*key: object) -> str:
    """Such as VIDEO/FRAME."""
    return "/".join(map(str, key))


class NamedRows:
    def __init__(self, table: pd.DataFrame, key: Sequence[str]) -> None:
        self._table = table
        self.rows: dict[str, list[int]] = defaultdict(list)
        for row, name in enumerate(map(name_of, *(table[column].tolist() for column in key))):
            self.rows[name].append(row)

    def __call__(self, names: Sequence[str]) -> pd.DataFrame:
        return self._table.iloc[self.places(names)]

    def places(self, names: Sequence[str]) -> slice | list[int]:
        """A slice if they follow each other, so that mapped features are not copied."""
        rows = [row for name in names for row in self.rows.get(name, ())]
        first = rows[0] if rows else 0
        is_run = rows == list(range(first, first + len(rows)))
        return slice(first, first + len(rows)) if is_run else rows
