"""Digests of files' content, remembered so that a file is read again only once it is touched."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from boxless.core.errors import BoxlessError
from boxless.storage.documents import read_document, write_document

FORMAT_VERSION = 1
LENGTH = 24  # hexadecimal digits
SETTLING_NS = 2 * 10**9  # a disk's clock is coarse, so a newer file may change unseen


def digest_of(*values: Any) -> str:
    """Of arrays and of what JSON can hold, whatever the order of its keys."""
    text = json.dumps(values, sort_keys=True, default=_of_array)
    return hashlib.sha256(text.encode()).hexdigest()[:LENGTH]


def _of_array(array: Any) -> Any:
    return array.tolist() if array.dtype == object else hashlib.sha256(array.tobytes()).hexdigest()


def file_digest(path: str | Path) -> str:
    """Empty if it cannot be read, which is for its reader to report."""
    with suppress(OSError), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:LENGTH]
    return ""


def files_in(path: Path) -> Iterator[Path]:
    """The file itself, or those within a folder that are not hidden, in order."""
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        if not child.name.startswith("."):
            yield from files_in(child)


class _Seen(NamedTuple):
    stamp: str  # the size and both times; no program can set the second
    digest: str
    first: str  # the digest when it was first read


class Digests:
    """Each process saves a file of its own in `folder`, since jobs may share only a disk."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._new: dict[str, _Seen] = {}
        self._began = time.time_ns()
        self._files = sorted(folder.glob("[0-9]*.json"))

    @cached_property
    def _seen(self) -> dict[str, _Seen]:
        seen: dict[str, _Seen] = {}
        for file in self._files:
            with suppress(BoxlessError):  # what is lost is read again
                for name, entry in read_document(file, FORMAT_VERSION)["files"].items():
                    seen[name] = _Seen(entry[0], entry[1], seen.get(name, entry)[2])
        return seen

    def __call__(self, path: str | Path) -> str:
        """Of a file, or of the names and content of all in a folder."""
        if not Path(path).is_dir():
            return self._of_file(str(path))
        files = files_in(Path(path))
        return digest_of([(str(f.relative_to(path)), self._of_file(str(f))) for f in files])

    def changes(self, paths: list[Path]) -> dict[str, str]:
        """The files, among or within `paths`, that are no longer as they were first read."""
        names = set(map(str, paths))
        folders = tuple(f"{path}/".removeprefix("./") for path in paths if path.is_dir())
        return {
            name: digest
            for name, seen in list(self._seen.items())
            if (name in names or name.startswith(folders)) and not name.startswith("results/")
            if (digest := self._of_file(name)) != seen.first
        }

    def save(self, *, merging: bool = False) -> None:
        """With `merging`, one file replaces all that were there at the start."""
        merged = self._files if merging and (self._new or len(self._files) > 1) else []
        if entries := self._seen if merged else self._new:
            stamp = self._began if merged else time.time_ns()  # what jobs saved since must win
            path = self.folder / f"{stamp}-{os.getpid()}.json"
            write_document({"files": entries}, path, FORMAT_VERSION, indent=None)
        for file in merged:
            file.unlink(missing_ok=True)

    def _of_file(self, name: str) -> str:
        seen, stamp, is_settled = self._seen.get(name), "missing", True
        with suppress(OSError):
            found = os.stat(name)  # noqa: PTH116, as a Path would take longer than the call
            stamp = f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
            is_settled = time.time_ns() - found.st_ctime_ns > SETTLING_NS
        if seen and seen.stamp == stamp:
            return seen.digest
        digest = file_digest(name)
        entry = _Seen(stamp if is_settled else "", digest, seen.first if seen else digest)
        self._seen[name] = self._new[name] = entry
        return digest
