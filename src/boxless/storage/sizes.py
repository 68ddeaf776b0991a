"""The room that files take."""

import os
from collections.abc import Iterable
from pathlib import Path

TABLE_SUFFIXES = (".parquet", ".pkl", ".json", ".csv", ".tsv", ".txt", ".xlsx")


def disk_bytes(path: Path, counted: set[int] | None = None) -> int:
    """Hard links count once, and not at all if `counted` has their inode. It gains the rest."""
    counted, total = set() if counted is None else counted, 0
    within = (Path(parent, name) for parent, _, names in os.walk(path) for name in names)
    for found in map(os.lstat, [path] if path.is_file() else within):
        if found.st_ino not in counted:
            total += found.st_size
        counted.add(found.st_ino)
    return total


def size_text(count: float) -> str:
    if count >= 1e9:
        return f"{count / 1e9:,.1f} GB"
    return f"{count / 1e6:.0f} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"


def tables_mb(inputs: Iterable[str]) -> float:
    """Features are left out, since they are mapped and not read."""
    paths = [Path(name) for name in inputs]
    files = [*paths, *(table for path in paths for table in path.glob("*.parquet"))]
    tables = (file for file in files if file.suffix.lower() in TABLE_SUFFIXES)
    return sum(table.stat().st_size for table in tables if table.is_file()) / 1e6
