"""Computing arrays from each picture of a shard, in a way that outlives a kill."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

from boxless.core.batching import Batcher, batch_size
from boxless.data.media.pictures import read_pictures
from boxless.storage.image_arrays import ImageArrays, write_image_arrays
from boxless.storage.resuming import one_by_one

Arrays = Mapping[str, NDArray[Any]]
Rgb = NDArray[np.uint8]
DescribeBatch = Callable[[Sequence[Rgb]], Sequence[Arrays]]


def describe_pictures(
    images: pd.DataFrame, describe: Callable[[Rgb], Arrays], progress: Path
) -> Iterable[Arrays]:
    """What `describe` makes of each of the IMAGES, in order and in half precision."""
    return describe_batches(images, lambda rgbs: list(map(describe, rgbs)), progress)


def describe_batches(
    images: pd.DataFrame, describe: DescribeBatch, progress: Path | None, device_type: str = "cpu"
) -> Iterable[Arrays]:
    """The same, where `describe` takes several pictures of any sizes."""
    paths = dict(zip(images["image"], images["path"], strict=True))
    compute = partial(_described, paths, describe, device_type)
    return one_by_one(list(paths), compute, progress, _write, _read)


def _described(
    paths: Mapping[str, str], describe: DescribeBatch, device_type: str, names: Sequence[str]
) -> Iterator[Arrays]:
    pictures = read_pictures([paths[name] for name in names], device_type)
    counted = tqdm(pictures, total=len(names), unit="image", disable=None)
    return Batcher(describe, batch_size(device_type))(counted)


def _write(arrays: Arrays, folder: Path) -> None:
    write_image_arrays(["it"], [arrays], folder)


def _read(folder: Path) -> Arrays:
    return {
        file.stem: ImageArrays(folder, file.stem)["it"] for file in sorted(folder.glob("*.f16"))
    }
