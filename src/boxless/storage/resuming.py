"""Work that is stored by video or by image, so that a killed job loses only the one in hand."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from boxless.core.errors import BoxlessError

log = logging.getLogger(__name__)

Part = TypeVar("Part")


def part_path(progress: Path, name: str) -> Path:
    """A part's place in `progress`. Its own name may be long, or hold slashes."""
    return progress / hashlib.sha256(name.encode()).hexdigest()[:16]


def one_by_one(
    names: Sequence[str],
    compute: Callable[[Sequence[str]], Iterable[Part]],
    progress: Path | None,
    write: Callable[[Part, Path], None],
    read: Callable[[Path], Part],
) -> Iterable[Part]:
    """Each name's part, in order. `compute` gets the names that `progress` lacks, if any.

    `progress` must belong to these settings and inputs alone, and `write` must be atomic.
    """
    if progress is None:
        return compute(names) if names else ()
    if pending := [name for name in names if not _intact(part_path(progress, name), read)]:
        log.info("%d of %d are left to do.", len(pending), len(names))
        for name, part in zip(pending, compute(pending), strict=True):
            write(part, part_path(progress, name))
    return (read(part_path(progress, name)) for name in names)


def _intact(path: Path, read: Callable[[Path], object]) -> bool:
    if not path.exists():
        return False
    try:
        read(path)
    except BoxlessError as error:
        log.warning("One part will be done again. %s", error)
        return False
    return True
