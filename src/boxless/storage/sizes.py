"""The room that files take."""

import os
from pathlib import Path


def disk_bytes(path: Path, counted: set[int] | None = None) -> int:
    """Hard links count once, and not at all if `counted` has their inode. It gains the rest."""
    counted, total = set() if counted is None else counted, 0
    within = (Path(parent, name) for parent, _, names in os.walk(path) for name in names)
    for found in map(os.lstat, [path] if path.is_file() else within):
        total += found.st_size * (found.st_ino not in counted)
        counted.add(found.st_ino)
    return total


def size_text(count: float) -> str:
    if count >= 1e9:
        return f"{count / 1e9:,.1f} GB"
    return f"{count / 1e6:.0f} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"
