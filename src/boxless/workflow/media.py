"""One short value that changes when a dataset's videos or pictures do."""

import hashlib
import mimetypes
import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from boxless.data.media.names import MEDIA_SUFFIXES


@lru_cache
def media_fingerprint(folders: tuple[Path, ...]) -> str:
    """Of names and sizes. Times are left out, so that copying a dataset changes nothing."""
    digest = hashlib.sha256()
    for folder in folders:
        digest.update("\n".join(sorted(_entries(folder))).encode(errors="surrogateescape"))
    return digest.hexdigest()[:16]


def _entries(folder: Path) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "results":
                continue
            if _is_media(entry.name.rpartition(".")[2].lower()):
                # A folder such as frames/001YG.mp4 is not entered: there are 10,000 of them.
                yield f"{entry.name} {entry.stat().st_size if entry.is_file() else ''}"
            elif entry.is_dir(follow_symlinks=False):
                yield from (f"{entry.name}/{inner}" for inner in _entries(Path(entry.path)))


@lru_cache
def _is_media(suffix: str) -> bool:
    kind = mimetypes.guess_type(f"file.{suffix}")[0] or ""
    return kind.startswith(("video/", "image/")) or f".{suffix}" in MEDIA_SUFFIXES
