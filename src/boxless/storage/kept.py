"""Results under keys of all that they depend on, so that none is computed twice.

A stage's hidden folder holds *entries*. A finished job's entry is hard links to its outputs, so it
takes no room, and outlives Snakemake's deleting them. An unfinished job has one for each video.
"""

import logging
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, Generic, TypeVar

from boxless.core.errors import BoxlessError
from boxless.core.progress import log_reuse
from boxless.storage.arrays import SUFFIX, is_damaged
from boxless.storage.atomic import atomic_path, remove
from boxless.storage.digests import digest_of, file_digest, files_in
from boxless.storage.documents import read_document, write_document
from boxless.storage.shards import shard_count

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
KEPT, INDEX = ".kept", ".keys.json"
SHARD = "shard"  # the name of the output of a rule that makes one folder
OPEN_AT_ONCE = 64  # entries; each mapped file holds a descriptor

Part = TypeVar("Part")
Keys = Mapping[str, str]  # by the name of a frame, a label, an image or a whole output


@dataclass(frozen=True)
class Layout(Generic[Part]):
    """A layout says how parts lie in an entry's folder, under the names of the job's outputs."""

    write: Callable[[Iterable[Part], Path], None]
    open: Callable[[Path], Callable[[Sequence[str]], Iterable[Part]]]  # gives the parts by name


@dataclass(frozen=True, eq=False)
class Entry:
    folder: Path  # OWNER.TIME
    keys: Keys
    fingerprints: Mapping[str, str]  # of its files
    origins: Mapping[str, str] | None = None  # as in a Store; None in an entry of format 2

    @property
    def owner(self) -> str:
        return self.folder.stem

    def is_intact(self) -> bool:
        differences = _fingerprints(self.folder).items() ^ self.fingerprints.items()
        changed = sorted({name for name, _ in differences})
        arrays = (name for name in self.fingerprints if name.endswith(SUFFIX))
        if changed := changed or [name for name in arrays if is_damaged(self.folder / name)]:
            logger.warning("%s is damaged, so its work is done again.", self.folder / changed[0])
        return not changed


def entries(folder: Path) -> list[Entry]:
    """List the entries of a stage's hidden folder, the newest first."""
    found = []
    for entry in folder.glob("[!.]*.*"):
        with suppress(BoxlessError):  # another job may just have dropped it
            index = read_document(entry / INDEX, FORMAT_VERSION)
            found.append(Entry(entry, index["keys"], index["seals"], index.get("origins")))
    return sorted(found, key=lambda entry: int(entry.folder.suffix[1:]), reverse=True)


class Store:
    """A store is one job's use of its stage's entries. The `owner` is its shard or output.

    The job asks what is `missing`, computes that and `add`s it, and then `read`s the whole.
    """

    def __init__(
        self,
        folder: Path,
        owner: str,
        version: int = 1,
        settings: str = "",
        digest: Callable[[Path], str] = file_digest,
        origins: Mapping[str, str] | None = None,
    ) -> None:
        self.folder, self.owner, self.digest = folder, owner, digest
        self.version, self.settings = version, settings  # of the rule; the second is a digest
        self.origins = origins or {}  # the commits of hub models, and the digests of plug-ins
        self.keys: dict[str, str] = {}  # of what the job last asked for
        self._places: dict[str, Path] = {}  # the entry that holds each of those
        self._missing = 0
        self._layout: Layout[Any] | None = None

    def key(self, *content: Any) -> str:
        return digest_of(self.version, self.settings, *content)

    def restore(self, keys: Keys, outputs: Mapping[str, Path]) -> bool:
        """Link the outputs back, if an entry holds just these keys."""
        self.keys = dict(keys)
        for entry in self._usable():
            if list(entry.keys.items()) == list(keys.items()) and entry.is_intact():
                for name, output in outputs.items():
                    with atomic_path(output) as partial:
                        _link(entry.folder / name, partial)
                log_reuse(0, len(keys))
                return True
        return False

    def missing(self, keys: Keys, *, newest_only: bool = False) -> dict[str, str]:
        """Return those of the job's `keys` that no entry holds.

        With `newest_only`, a name counts only in the newest entry that has it. That is for entries
        which describe files elsewhere, since the later work wrote over those.
        """
        self.keys, self._places, sought = dict(keys), {}, dict(keys)
        for entry in self._usable():
            held = [name for name, key in entry.keys.items() if sought.get(name) == key]
            held = held if held and entry.is_intact() else []
            self._places.update(dict.fromkeys(held, entry.folder))
            for name in entry.keys if newest_only else held:
                sought.pop(name, None)
        self._missing = len(keys) - len(self._places)
        return {name: key for name, key in keys.items() if name not in self._places}

    def add(self, keys: Keys, parts: Iterable[Part], layout: Layout[Part]) -> None:
        """Keep the parts as one entry. A kill loses only what has not yet been added."""
        stamp = time.time_ns()
        with self._new_entry(keys, stamp) as folder:
            layout.write(parts, folder)
        self.keys.update(keys)
        self._places.update(dict.fromkeys(keys, self.folder / f"{self.owner}.{stamp}"))

    def read(self, layout: Layout[Part]) -> Iterator[Part]:
        """Yield all parts in the order of the keys. A name that was never added is given up."""
        log_reuse(self._missing, len(self.keys))
        self.keys = {name: key for name, key in self.keys.items() if name in self._places}
        self._layout, opened = layout, lru_cache(OPEN_AT_ONCE)(layout.open)
        for place, names in groupby(self.keys, self._places.__getitem__):
            yield from opened(place)(list(names))

    def keep(self, outputs: Mapping[str, Path]) -> None:
        """Link the finished outputs under `keys`, and drop what they replace."""
        if self.keys:
            with self._new_entry(self.keys, time.time_ns()) as folder:
                for name, output in outputs.items():
                    _link(output, folder / name)
            self._drop_replaced()

    def _usable(self) -> Iterator[Entry]:
        """An entry too old to name its origins takes the present ones, once and for all."""
        found = entries(self.folder)
        for entry in found:
            if entry.origins is None:
                with suppress(OSError):  # another job may just have dropped it
                    _write_index(entry.folder, entry.keys, entry.fingerprints, self.origins)
        return (entry for entry in found if entry.origins in (None, self.origins))

    @contextmanager
    def _new_entry(self, keys: Keys, stamp: int) -> Iterator[Path]:
        with atomic_path(self.folder / f"{self.owner}.{stamp}") as partial:
            partial.mkdir()
            yield partial
            _write_index(partial, keys, _fingerprints(partial), self.origins)

    def _drop_replaced(self) -> None:
        """Names that no job has asked for since, as after lowering `limit`, are spared."""
        newer: set[str] = set()
        found = entries(self.folder)
        for entry in found:
            spared = {name: key for name, key in entry.keys.items() if name not in newer}
            newer.update(entry.keys)
            is_mostly_replaced = entry.owner == self.owner and 0 < len(spared) < len(entry.keys) / 2
            if is_mostly_replaced and entry.origins != self.origins:
                spared = {}
            elif is_mostly_replaced and self._layout and entry.is_intact():
                with self._new_entry(spared, int(entry.folder.suffix[1:]) + 1) as folder:
                    self._layout.write(self._layout.open(entry.folder)(list(spared)), folder)
                spared = {}
            if not spared:
                shutil.rmtree(entry.folder, ignore_errors=True)
        for owner in {e.owner for e in found} - {e.owner for e in entries(self.folder)}:
            if shard_count(owner) != shard_count(self.owner):  # all of it is in the new shards
                shutil.rmtree(self.folder.parent / owner, ignore_errors=True)
        for partial in self.folder.glob(f".partial-*-{self.owner}.*"):
            remove(partial)


def _write_index(folder: Path, keys: Keys, files: Keys, origins: Mapping[str, str]) -> None:
    index = {"keys": keys, "seals": files, "origins": origins}
    write_document(index, folder / INDEX, FORMAT_VERSION, indent=None)


def _fingerprints(folder: Path) -> dict[str, str]:
    """An array counts by its size, since its manifest has its checksum. Others count by digest."""
    with suppress(OSError):
        return {
            str(file.relative_to(folder)): (
                str(file.stat().st_size) if file.suffix == SUFFIX else file_digest(file)
            )
            for file in files_in(folder)
        }
    return {}


def _link(source: Path, target: Path) -> None:
    for file in files_in(source):
        (link := target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(file, link)
        except OSError:  # some disks have no hard links
            shutil.copy(file, link)
