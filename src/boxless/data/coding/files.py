"""This module says which files hold a dataset's labels. Planning a run imports it."""

from pathlib import Path
from typing import NamedTuple

from boxless.storage.exported import is_untouched_export

MEANINGS = "behaviours.csv"
TABLES = (".csv", ".xlsx", ".tsv", ".txt")  # best first
ELAN_SIDE_FILES = (".pfsx", ".001", ".002", ".003", ".004", ".005")  # its settings and backups


class LabelFiles(NamedTuple):
    root: Path
    table: Path | None  # labels.csv, which may be an export of BORIS
    coded: list[Path]  # the files of BORIS and ELAN, read if there is no `table`
    meanings: Path | None  # behaviours.csv
    others: list[Path]  # that look like labels, but are not read

    @property
    def labels(self) -> list[Path]:
        return [self.table] if self.table else self.coded

    @property
    def read(self) -> list[Path]:
        return [*self.labels, *filter(None, [self.meanings])]


def label_files(root: Path) -> LabelFiles:
    tables, meanings = tables_named(root, "labels"), tables_named(root, "behaviours", "behaviors")
    listed = _own_files(root, "labels/**/*")
    coded = [path for path in listed if path.suffix.lower() in (".eaf", *TABLES)]
    coded += [*_own_files(root, "*.eaf"), *_own_files(root, "videos/**/*.eaf")]
    table, meaning = next(iter(tables), None), next(iter(meanings), None)
    unread = {path for path in listed if path.suffix not in ELAN_SIDE_FILES} - set(coded)
    others = [*tables[1:], *(coded if table else []), *sorted(unread), *meanings[1:]]
    return LabelFiles(root, table, coded, meaning, others)


def tables_named(root: Path, *stems: str) -> list[Path]:
    """The best comes first."""
    found = [p for stem in stems for p in sorted(root.glob(_any_case(f"{stem}.*")), reverse=True)]
    names = [stem + suffix for suffix in TABLES for stem in stems]
    return [path for name in names for path in found if path.name.lower() == name]


def _any_case(pattern: str) -> str:
    """Windows programs write Labels.CSV."""
    return "".join(f"[{each}{each.upper()}]" if each.isalpha() else each for each in pattern)


def _own_files(root: Path, pattern: str) -> list[Path]:
    """Leave out what programs left: ._day1.eaf, ~$day1.xlsx, and events that nobody has checked."""
    return sorted(
        path
        for path in root.glob(_any_case(pattern))
        if not any(part.startswith((".", "~$")) for part in path.relative_to(root).parts)
        and not (path.is_dir() or is_untouched_export(path))
    )
