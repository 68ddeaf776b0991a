"""Parquet files with a fixed schema and a format version."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from boxless.core.errors import BoxlessError
from boxless.core.paths import as_path, as_paths
from boxless.storage.atomic import atomic_path
from boxless.storage.documents import check_format_version

PARTS_A_ROW_GROUP = 256


@dataclass(frozen=True)
class Table:
    """A table names one kind of stored rows, with their columns' types."""

    name: str
    types: Mapping[str, pa.DataType]
    version: int = 1

    @property
    def columns(self) -> list[str]:
        return list(self.types)

    @property
    def schema(self) -> pa.Schema:
        stamp = {"boxless.table": self.name, "boxless.format_version": str(self.version)}
        return pa.schema(self.types.items(), metadata=stamp)

    def from_rows(self, rows: Iterable[Mapping[str, Any]] = ()) -> pd.DataFrame:
        """Make a typed frame, even of no rows. Absent keys become nulls."""
        return pa.Table.from_pylist(list(rows), schema=self.schema).to_pandas()

    def concat(self, parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """Join the parts, if any, into one typed frame."""
        return self._joined(parts).to_pandas()

    def write(self, rows: pd.DataFrame, path: str | Path) -> None:
        """Write the schema's columns of `rows`, and no others."""
        with atomic_path(as_path(path)) as partial:
            pq.write_table(self._to_arrow(rows), partial, compression="zstd")

    @contextmanager
    def growing(self, path: str | Path) -> Iterator[Callable[[pd.DataFrame], None]]:
        """Give a function that adds rows. Only one row group is in memory at a time."""
        waiting: list[pd.DataFrame] = []
        with pq.ParquetWriter(as_path(path), self.schema, compression="zstd") as writer:

            def append(rows: pd.DataFrame) -> None:
                waiting.append(rows)
                if len(waiting) == PARTS_A_ROW_GROUP:
                    writer.write_table(self._joined(waiting))
                    waiting.clear()

            yield append
            writer.write_table(self._joined(waiting))

    def read(self, paths: str | Path | Iterable[str | Path]) -> pd.DataFrame:
        """Read one file, or any number of shards end to end."""
        stored = [self._checked(_read_file(path), path) for path in as_paths(paths)]
        return pa.concat_tables(stored or [self.schema.empty_table()]).to_pandas()

    def _joined(self, parts: Iterable[pd.DataFrame]) -> pa.Table:
        filled = [part for part in parts if len(part)]
        return self._to_arrow(pd.concat(filled, ignore_index=True) if filled else pd.DataFrame())

    def _to_arrow(self, rows: pd.DataFrame) -> pa.Table:
        if rows.empty:
            return self.schema.empty_table()
        arrays = [pa.array(rows[name], kind, from_pandas=True) for name, kind in self.types.items()]
        return pa.Table.from_arrays(arrays, schema=self.schema)

    def _checked(self, stored: pa.Table, path: Path) -> pa.Table:
        stamp = stored.schema.metadata or {}
        if stamp.get(b"boxless.table") != self.name.encode():
            raise BoxlessError(f"{path} is not a boxless table of {self.name}.")
        check_format_version(path, int(stamp[b"boxless.format_version"]), self.version)
        for name, kind in self.types.items():
            if name not in stored.column_names:  # a later release added it
                stored = stored.append_column(name, pa.nulls(len(stored), kind))
        return stored


def read_any_table(path: Path, kinds: Iterable[Table]) -> pd.DataFrame:
    """Read a file as the kind that it states. Unless that is among `kinds`, no column is added."""
    stored = _read_file(path)
    name = (stored.schema.metadata or {}).get(b"boxless.table", b"any kind").decode()
    kind = next((kind for kind in kinds if kind.name == name), Table(name, {}))
    return kind._checked(stored, path).to_pandas()


def _read_file(path: Path) -> pa.Table:
    try:
        return pq.ParquetFile(path).read()
    except (OSError, pa.ArrowException) as error:
        raise BoxlessError(f"{path} is missing or damaged: {error}") from error
