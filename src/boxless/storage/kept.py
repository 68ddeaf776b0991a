"""Results under keys of all that they depend on, so that none is computed twice.

A stage's hidden folder holds *entries*. A finished job's entry is hard links to its outputs, so it
takes no room, and outlives Snakemake's deleting them. An unfinished job has one for each video.
"""

import logging
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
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
    """How parts lie in an entry's folder, under the names of the job's outputs."""

    write: Callable[[Iterable[Part], Path], None]
    open: Callable[[Path], Callable[[Sequence[str]], Part]]  # gives the part with these names


@dataclass(frozen=True, eq=False)
class Entry:
    folder: Path  # OWNER.TIME
    keys: Keys
    seals: Mapping[str, str]
    origins: Mapping[str, str] | None = None  # as in a Store; None in an entry of format 2

    @property
    def owner(self) -> str:
        return self.folder.stem

    def is_intact(self) -> bool:
        changed = sorted({name for name, _ in _seals(self.folder).items() ^ self.seals.items()})
        arrays = (name for name in self.seals if name.endswith(SUFFIX))
        if changed := changed or [name for name in arrays if is_damaged(self.folder / name)]:
            logger.warning("%s is damaged, so its work is done again.", self.folder / changed[0])
        return not changed


def entries(folder: Path) -> list[Entry]:
    """The newest first."""
    found = []
    for entry in folder.glob("[!.]*.*"):
        with suppress(BoxlessError):  # another job may just have dropped it
            found.append(Entry(entry, **read_document(entry / INDEX, FORMAT_VERSION)))
    return sorted(found, key=lambda entry: int(entry.folder.suffix[1:]), reverse=True)


class Store:
    """One job's use of its stage's entries. The `owner` is its shard, or its output's name."""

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
        self.keys: Keys = {}  # of what the job last asked for
        self._layout: Layout[Any] | None = None

    def key(self, *content: Any) -> str:
        return digest_of(self.version, self.settings, *content)

    def restore(self, keys: Keys, outputs: Mapping[str, Path]) -> bool:
        """Link the outputs back, if an entry holds just these keys."""
        self.keys = keys
        for entry in self._usable():
            if list(entry.keys.items()) == list(keys.items()) and entry.is_intact():
                for name, output in outputs.items():
                    with atomic_path(output) as partial:
                        _link(entry.folder / name, partial)
                log_reuse(0, len(keys))
                return True
        return False

    def parts(
        self,
        groups: Sequence[Keys],
        compute: Callable[[list[list[str]]], Iterable[Iterable[Part]]],
        layout: Layout[Part],
    ) -> Iterator[Part]:
        """All of the groups, in order. A group, such as a video, is what a kill can lose.

        If any names are not kept, `compute` gets them in their groups, and gives each one's parts.
        """
        self.keys, self._layout = joined(groups), layout
        places: dict[str, Path] = {}
        for entry in self._usable():
            held = [n for n, key in entry.keys.items() if self.keys.get(n) == key]
            if any(name not in places for name in held) and entry.is_intact():
                places = dict.fromkeys(held, entry.folder) | places
        missing = len(self.keys) - len(places)
        if missing:
            pending = [own for group in groups if (own := [n for n in group if n not in places])]
            for names, found in zip(pending, compute(pending), strict=True):
                entry_folder = self._add({n: self.keys[n] for n in names}, found, layout.write)
                places.update(dict.fromkeys(names, entry_folder))
        log_reuse(missing, len(self.keys))
        opened = lru_cache(OPEN_AT_ONCE)(layout.open)
        return (
            opened(place)(list(names))
            for group in groups
            for place, names in groupby(group, places.__getitem__)
        )

    def keep(self, outputs: Mapping[str, Path]) -> None:
        """Link the finished outputs under `keys`, and drop what they replace."""

        def link_all(outputs: Mapping[str, Path], folder: Path) -> None:
            for name, output in outputs.items():
                _link(output, folder / name)

        if self.keys:
            self._add(self.keys, outputs, link_all)
            self._drop_replaced()

    def _usable(self) -> Iterator[Entry]:
        """An entry too old to name its origins takes the present ones, once and for all."""
        found = entries(self.folder)
        for entry in found:
            if entry.origins is None:
                with suppress(OSError):  # another job may just have dropped it
                    _write_index(entry.folder, entry.keys, entry.seals, self.origins)
        return (entry for entry in found if entry.origins in (None, self.origins))

    def _add(
        self, keys: Keys, content: Any, write: Callable[[Any, Path], None], stamp: int = 0
    ) -> Path:
        entry = self.folder / f"{self.owner}.{stamp or time.time_ns()}"
        with atomic_path(entry) as partial:
            partial.mkdir()
            write(content, partial)
            _write_index(partial, keys, _seals(partial), self.origins)
        return entry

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
                parts = map(self._layout.open(entry.folder), ([name] for name in spared))
                self._add(spared, parts, self._layout.write, int(entry.folder.suffix[1:]) + 1)
                spared = {}
            if not spared:
                shutil.rmtree(entry.folder, ignore_errors=True)
        for owner in {e.owner for e in found} - {e.owner for e in entries(self.folder)}:
            if shard_count(owner) != shard_count(self.owner):  # all of it is in the new shards
                shutil.rmtree(self.folder.parent / owner, ignore_errors=True)
        for partial in self.folder.glob(f".partial-*-{self.owner}.*"):
            remove(partial)


def joined(groups: Iterable[Keys]) -> Keys:
    return {name: key for group in groups for name, key in group.items()}


def _write_index(folder: Path, keys: Keys, seals: Keys, origins: Mapping[str, str]) -> None:
    index = {"keys": keys, "seals": seals, "origins": origins}
    write_document(index, folder / INDEX, FORMAT_VERSION, indent=None)


def _seals(folder: Path) -> dict[str, str]:
    """What tells that a file is whole. An array also has a checksum in its manifest."""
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
