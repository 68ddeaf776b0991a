"""Arrays of one shape for each image, as shards of memory-mapped files."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.core.progress import tracked
from boxless.storage.arrays import Float16Array, growing_arrays, open_array
from boxless.storage.atomic import atomic_path
from boxless.storage.documents import read_document, write_document
from boxless.storage.kept import SHARD, Keys, Layout, Store
from boxless.storage.shards import in_shard

FORMAT_VERSION = 1
INDEX = "images.json"

Arrays = Mapping[str, NDArray[Any]]  # of one image, by name


def shard_of(rows: pd.DataFrame, shard: str, by: str = "image") -> pd.DataFrame:
    return rows[np.array([in_shard(name, shard) for name in rows[by]], dtype=bool)]


def write_image_arrays(images: Sequence[str], arrays: Iterable[Arrays], folder: Path) -> None:
    """`arrays` gives each image's, in the order of `images`."""
    with atomic_path(folder) as partial:
        write_document({"images": list(images)}, partial / INDEX, FORMAT_VERSION)
        shown = tracked(arrays, folder.parent.name, "image", len(images))
        with growing_arrays(partial) as append:
            for name, array in chain.from_iterable(each.items() for each in shown):
                append(f"{name}.f16", array[None])


class ImageArrays(Mapping[str, Float16Array]):
    """This maps each image to its array called `name`, in one folder or in several shards."""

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


def write_kept_arrays(
    keys: Keys, compute: Callable[[list[str]], Iterable[Arrays]], folder: Path, store: Store
) -> None:
    """Write a shard of all `keys`. `compute` gets only the images that `store` lacks, if any."""
    if store.restore(keys, {SHARD: folder}):
        return
    if missing := list(store.missing(keys)):
        for image, arrays in zip(missing, compute(missing), strict=True):
            store.add({image: keys[image]}, [(image, arrays)], LAYOUT)
    write_image_arrays(list(keys), (arrays for _, arrays in store.read(LAYOUT)), folder)


def _write_entry(parts: Iterable[tuple[str, Arrays]], entry: Path) -> None:
    arrays = dict(parts)
    write_image_arrays(list(arrays), arrays.values(), entry / SHARD)


def _open_entry(entry: Path) -> Callable[[Sequence[str]], Iterable[tuple[str, Arrays]]]:
    names = sorted(file.stem for file in (entry / SHARD).glob("*.f16"))
    stored = {name: ImageArrays(entry / SHARD, name) for name in names}
    return lambda images: ((each, {name: stored[name][each] for name in names}) for each in images)


LAYOUT = Layout(_write_entry, _open_entry)
