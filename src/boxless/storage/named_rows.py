"""A table's rows by the name under which their frame or label is kept."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from boxless.storage.kept import Layout
from boxless.storage.parquet import Table

Tables = Sequence[pd.DataFrame]


def name_of(*key: object) -> str:
    """Join a key into a name such as VIDEO/FRAME."""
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
        """Rows that follow each other come as a slice, so that mapped features are not copied."""
        rows = [row for name in names for row in self.rows.get(name, ())]
        first = rows[0] if rows else 0
        is_run = rows == list(range(first, first + len(rows)))
        return slice(first, first + len(rows)) if is_run else rows


def joined(tables: Iterable[Table], parts: Iterable[Tables]) -> list[pd.DataFrame]:
    """Each part has some rows of every table. Return all the rows of each table."""
    found = list(parts)
    return [table.concat(part[index] for part in found) for index, table in enumerate(tables)]


def layout_of_tables(outputs: Mapping[str, Table], key: Sequence[str]) -> Layout[Tables]:
    """Return the layout of a job whose `outputs` are tables with the columns `key`."""

    def write(parts: Iterable[Tables], entry: Path) -> None:
        for name, rows in zip(outputs, joined(outputs.values(), parts), strict=True):
            outputs[name].write(rows, entry / name)

    def open_entry(entry: Path) -> Callable[[Sequence[str]], list[Tables]]:
        stored = [NamedRows(table.read(entry / name), key) for name, table in outputs.items()]
        return lambda names: [[rows(names) for rows in stored]]

    return Layout(write, open_entry)
