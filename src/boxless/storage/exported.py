"""An export is recorded beside it, so that it can be told from a file that a person has edited."""

from pathlib import Path

from boxless.storage.atomic import write_text
from boxless.storage.digests import file_digest

RECORDS = ".predicted"  # among the results: what boxless has written there, and from what


def record_export(path: Path) -> None:
    write_text(file_digest(path), _record_of(path))


def is_untouched_export(path: Path) -> bool:
    record = _record_of(path)
    return record.is_file() and record.read_text("utf-8") == file_digest(path)


def _record_of(path: Path) -> Path:
    return path.parent / RECORDS / "exports" / path.name
