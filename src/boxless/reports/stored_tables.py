"""A folder of results, opened as tables by name."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from boxless import tables
from boxless.core.errors import BoxlessError, suggestion
from boxless.core.paths import as_path
from boxless.storage.csv_files import read_result_csv
from boxless.storage.parquet import Table, read_any_table

KINDS = [kind for kind in vars(tables).values() if isinstance(kind, Table)]


class NoTableError(BoxlessError, KeyError):
    """A mapping must raise a KeyError, which would put its message in quotation marks."""

    __str__ = BaseException.__str__


class StoredTables(Mapping[str, pd.DataFrame]):
    """A table is read when it is asked for, so that a large one costs nothing until then."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()

    @property
    def _files(self) -> dict[str, Path]:
        files = (file for file in sorted(self._folder.glob("[!.]*")) if file.is_file())
        return {file.stem: file for file in files if file.suffix in (".csv", ".parquet")}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if (file := self._files.get(name)) is None:
            raise NoTableError(
                f"{self._folder} has no table '{name}'. {suggestion(str(name), self)} "
                "A table is there once `boxless run` has been asked for it."
            )
        return read_result_csv(file) if file.suffix == ".csv" else read_any_table(file, KINDS)

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __repr__(self) -> str:
        return f"Tables of {self._folder}: {', '.join(self)}"


def open_tables(folder: str | Path) -> Mapping[str, pd.DataFrame]:
    """It gives the tables of a folder such as results/ag/sttran_full, each by its file's stem."""
    found = StoredTables(as_path(folder))
    if not found:
        raise BoxlessError(
            f"{as_path(folder).absolute()} holds no tables. Give a folder of results, such as "
            "results/demo/sttran_full."
        )
    return found
