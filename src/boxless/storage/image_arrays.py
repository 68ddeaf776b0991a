"""Arrays of one shape for each image, as shards of memory-mapped files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tqdm import tqdm

from boxless.storage.arrays import Float16Array, growing_arrays, open_array
from boxless.storage.atomic import atomic_path
from boxless.storage.documents import read_document, write_document
from boxless.storage.shards import in_shard

FORMAT_VERSION = 1
INDEX = "images.json"


def shard_of(images: pd.DataFrame, shard: str) -> pd.DataFrame:
    return images[np.array([in_shard(name, shard) for name in images["image"]], dtype=bool)]


def write_image_arrays(
    images: Sequence[str], arrays: Iterable[Mapping[str, NDArray[Any]]], folder: Path
) -> None:
    """`arrays` gives each image's, by name, in the order of `images`."""
    with atomic_path(folder) as partial:
        write_document({"images": list(images)}, partial / INDEX, FORMAT_VERSION)
        shown = tqdm(arrays, folder.parent.name, len(images), unit="image", disable=None)
        with growing_arrays(partial) as append:
            for name, array in chain.from_iterable(each.items() for each in shown):
                append(f"{name}.f16", array[None])


class ImageArrays(Mapping[str, Float16Array]):
    """The arrays called `name` in one folder or in several shards, by image."""

    def __init__(self, folders: Path | Iterable[Path], name: str) -> None:
        self._places: dict[str, tuple[Float16Array, int]] = {}
        for folder in [folders] if isinstance(folders, Path) else folders:
            images = read_document(folder / INDEX, FORMAT_VERSION)["images"]
            if images and (stored := open_array(folder, f"{name}.f16")) is not None:
                self._places |= {image: (stored, row) for row, image in enumerate(images)}

    def __getitem__(self, image: str) -> Float16Array:
        stored, row = self._places[image]
        return np.asarray(stored)[row]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
