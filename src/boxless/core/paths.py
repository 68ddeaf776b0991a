"""A public function takes a path as text too."""

from collections.abc import Iterable
from pathlib import Path


def as_path(path: str | Path) -> Path:
    """Text may start with ~, for the home folder."""
    return Path(path).expanduser() if isinstance(path, str) else path


def as_paths(paths: str | Path | Iterable[str | Path]) -> list[Path]:
    """It takes one path, or any number."""
    return [as_path(paths)] if isinstance(paths, str | Path) else list(map(as_path, paths))
