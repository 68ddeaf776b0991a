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
from boxless.storage.arrays import MANIFEST, SUFFIX, read_manifest
from boxless.storage.documents import read_document, write_document

FORMAT_VERSION = 1
LENGTH = 24  # hexadecimal digits
SETTLING_NS = 2 * 10**9  # a disk's clock is coarse, so a newer file may change unseen


def digest_of(*values: Any) -> str:
    """Digest arrays and whatever JSON can hold, whatever the order of its keys."""
    text = json.dumps(values, sort_keys=True, default=_of_array)
    return hashlib.sha256(text.encode()).hexdigest()[:LENGTH]


def _of_array(array: Any) -> Any:
    return array.tolist() if array.dtype == object else hashlib.sha256(array.tobytes()).hexdigest()


def file_digest(path: str | Path) -> str:
    """The digest is empty if the file cannot be read, which is for its reader to report."""
    with suppress(OSError), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:LENGTH]
    return ""


def content_digest(path: str | Path) -> str:
    """Digest a file, but take an array, which is slow to read, by its stored checksum."""
    path = Path(path)
    with suppress(BoxlessError, OSError, KeyError):
        if path.suffix == SUFFIX:
            return digest_of(
                path.stat().st_size, read_manifest(path.parent)["checksums"][path.name]
            )
        if path.name == MANIFEST:  # what made the arrays has no bearing on what follows from them
            return digest_of(read_manifest(path.parent)["shapes"])
    return file_digest(path)


def files_in(path: Path) -> Iterator[Path]:
    """Yield the file itself, or those within a folder that are not hidden, in order."""
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        if not child.name.startswith("."):
            yield from files_in(child)


class _Seen(NamedTuple):
    stamp: str  # the size, the inode and both times; no program can set the second time
    digest: str
    first: str  # the digest when it was first read


class Digests:
    """Each process saves a file of its own in `folder`, since jobs may share only a disk."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.given: dict[str, str] = {}  # by file: each digest that this process has asked for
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
        """Digest a file, or the names and content of all the files in a folder."""
        digests = {file: self.of_file(str(file)) for file in files_in(Path(path))}
        self.given.update((str(file), digest) for file, digest in digests.items())
        if not Path(path).is_dir():
            return digests[Path(path)]
        return digest_of([(str(file.relative_to(path)), own) for file, own in digests.items()])

    def changes(self, folder: Path) -> dict[str, str]:
        """Find the files within `folder`, its results/ aside, that changed since first read."""
        prefix = f"{folder}/".removeprefix("./")
        return {
            name: digest
            for name, seen in list(self._seen.items())
            if name.startswith(prefix) and not name.startswith(f"{prefix}results/")
            if (digest := self.of_file(name)) != seen.first
        }

    def present(self) -> set[str]:
        """Return the present digests of all the files that were ever read."""
        return set(map(self.of_file, list(self._seen))) - {""}

    def save(self, *, merging: bool = False) -> None:
        """With `merging`, one file replaces all that were there at the start."""
        merged = self._files if merging and (self._new or len(self._files) > 1) else []
        if entries := self._seen if merged else self._new:
            stamp = self._began if merged else time.time_ns()  # what jobs saved since must win
            path = self.folder / f"{stamp}-{os.getpid()}.json"
            write_document({"files": entries}, path, FORMAT_VERSION, indent=None)
        for file in merged:
            file.unlink(missing_ok=True)

    def of_file(self, name: str) -> str:
        seen, stamp, is_settled = self._seen.get(name), "missing", True
        with suppress(OSError):
            found = os.stat(name)  # noqa: PTH116, as a Path would take longer than the call
            stamp = f"{found.st_size} {found.st_ino} {found.st_mtime_ns} {found.st_ctime_ns}"
            is_settled = time.time_ns() - found.st_ctime_ns > SETTLING_NS
        if seen and seen.stamp == stamp:
            return seen.digest
        digest = content_digest(name)
        entry = _Seen(stamp if is_settled else "", digest, seen.first if seen else digest)
        self._seen[name] = self._new[name] = entry
        return digest
