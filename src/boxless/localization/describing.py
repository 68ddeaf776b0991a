"""Computing arrays from each picture of a shard, in a way that outlives a kill."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

from boxless.core.errors import BoxlessError
from boxless.data.media.pictures import read_pictures
from boxless.storage.atomic import atomic_path
from boxless.storage.resuming import one_by_one

Arrays = Mapping[str, NDArray[Any]]


def describe_pictures(
    images: pd.DataFrame,
    describe: Callable[[NDArray[np.uint8]], Arrays],
    progress: Path,
    device_type: str = "cpu",
) -> Iterable[Arrays]:
    """What `describe` makes of each of the IMAGES, in order and in half precision."""
    paths = dict(zip(images["image"], images["path"], strict=True))

    def compute(pending: Sequence[str]) -> Iterator[Arrays]:
        pictures = read_pictures([paths[image] for image in pending], device_type)
        return map(describe, tqdm(pictures, total=len(pending), unit="image", disable=None))

    return one_by_one(list(paths), compute, progress, _write, _read)


def _write(arrays: Arrays, path: Path) -> None:
    halves: dict[str, Any] = {name: array.astype(np.float16) for name, array in arrays.items()}
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez(file, **halves)


def _read(path: Path) -> Arrays:
    try:
        with path.open("rb") as file:
            return dict(np.load(file))
    except (BadZipFile, EOFError, ValueError) as error:
        raise BoxlessError(f"{path} is damaged.") from error
