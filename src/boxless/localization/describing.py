"""Computing arrays from each picture of a shard, in a way that outlives a kill."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

from boxless.data.media.pictures import read_pictures
from boxless.storage.image_arrays import ImageArrays, write_image_arrays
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

    def write(arrays: Arrays, folder: Path) -> None:
        write_image_arrays(["it"], [arrays], folder)

    return one_by_one(list(paths), compute, progress, write, _read)


def _read(folder: Path) -> Arrays:
    return {
        file.stem: ImageArrays(folder, file.stem)["it"] for file in sorted(folder.glob("*.f16"))
    }
