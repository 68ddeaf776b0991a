"""Arrays as raw half-precision files, with their shapes beside them. They are memory-mapped."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boxless.core.errors import BoxlessError
from boxless.storage.documents import read_document, write_document

FORMAT_VERSION = 1
MANIFEST = "shard.json"
Float16Array = NDArray[np.float16]
_STORED = np.dtype("<f2")


@contextmanager
def growing_arrays(folder: Path, *names: str) -> Iterator[Callable[[str, NDArray[Any]], None]]:
    """Gives a function that adds rows to a file of `folder`. `names` exist even with no rows."""
    shapes: dict[str, tuple[int, ...] | None] = dict.fromkeys(names)
    with ExitStack() as stack:
        file = cache(lambda name: stack.enter_context((folder / name).open("wb")))

        def append(name: str, rows: NDArray[Any]) -> None:
            count, *row_shape = shapes.get(name) or (0, *rows.shape[1:])
            if list(rows.shape[1:]) != row_shape:
                raise ValueError(f"Features of shape {rows.shape} follow others of {shapes[name]}.")
            file(name).write(np.ascontiguousarray(rows, _STORED).data)
            shapes[name] = (count + len(rows), *row_shape)

        list(map(file, names))
        yield append
    write_document({"shapes": shapes}, folder / MANIFEST, FORMAT_VERSION)


def open_array(folder: Path, name: str) -> Float16Array | None:
    """The memory-mapped file, or None if no rows were ever offered to it."""
    shape = read_document(folder / MANIFEST, FORMAT_VERSION)["shapes"][name]
    if shape is None:
        return None
    if 0 in shape:  # an empty file cannot be mapped
        return np.empty(shape, _STORED)
    try:
        return np.memmap(folder / name, _STORED, "r", shape=tuple(shape))
    except (OSError, ValueError) as error:
        raise BoxlessError(
            f"{folder / name} is missing or damaged: {error}. Delete {folder} to have it remade."
        ) from error
