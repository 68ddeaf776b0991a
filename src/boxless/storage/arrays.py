"""Arrays as raw half-precision files, which are memory-mapped.

A manifest beside them holds their shapes and checksums, and says what made them.
"""

import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boxless.core.errors import BoxlessError
from boxless.storage.documents import read_document, write_document

FORMAT_VERSION = 1
MANIFEST, SUFFIX = "shard.json", ".f16"
BYTES_A_READ = 2**20
Float16Array = NDArray[np.float16]
_STORED = np.dtype("<f2")


@contextmanager
def growing_arrays(folder: Path, *names: str) -> Iterator[Callable[[str, NDArray[Any]], None]]:
    """Give a function that adds rows to a file of `folder`. `names` exist even with no rows."""
    shapes: dict[str, tuple[int, ...] | None] = dict.fromkeys(names)
    with ExitStack() as stack:
        file = cache(lambda name: stack.enter_context((folder / name).open("wb")))

        def append(name: str, rows: NDArray[Any]) -> None:
            count, *row_shape = shapes.get(name) or (0, *rows.shape[1:])
            if list(rows.shape[1:]) != row_shape:
                raise ValueError(f"Features of shape {rows.shape} follow others of {shapes[name]}.")
            file(name).write(np.ascontiguousarray(rows, _STORED).data)
            shapes[name] = (count + len(rows), *row_shape)

        for name in names:
            file(name)
        yield append
    manifest = {"shapes": shapes, "checksums": {name: _checksum(folder / name) for name in shapes}}
    write_document(manifest, folder / MANIFEST, FORMAT_VERSION)


def read_manifest(folder: Path) -> dict[str, Any]:
    return read_document(folder / MANIFEST, FORMAT_VERSION)


def note_maker(folder: Path, made_by: Mapping[str, Any]) -> None:
    """Add to the manifest what made the arrays, and checksums if it is too old to have them."""
    manifest = read_manifest(folder)
    if "checksums" not in manifest:
        manifest["checksums"] = {name: _checksum(folder / name) for name in manifest["shapes"]}
    write_document(manifest | {"made_by": made_by}, folder / MANIFEST, FORMAT_VERSION)


def is_damaged(file: Path) -> bool:
    """Read an array's whole file, and tell whether it differs from what was written."""
    try:
        written = read_manifest(file.parent).get("checksums", {}).get(file.name)
        return written is not None and _checksum(file) != written
    except (BoxlessError, OSError):
        return True


def open_array(folder: Path, name: str) -> Float16Array | None:
    """Map the file into memory, or return None if no rows were ever offered to it."""
    shape = read_manifest(folder)["shapes"][name]
    if shape is None:
        return None
    if 0 in shape:  # an empty file cannot be mapped
        return np.empty(shape, _STORED)
    try:
        if is_damaged(folder / name):
            raise ValueError("its checksum is not the one that was written")
        return np.memmap(folder / name, _STORED, "r", shape=tuple(shape))
    except (OSError, ValueError) as error:
        raise BoxlessError(
            f"{folder / name} is missing or damaged: {error}. Delete {folder} to have it remade."
        ) from error


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(BYTES_A_READ):
            checksum = zlib.crc32(block, checksum)
    return checksum
