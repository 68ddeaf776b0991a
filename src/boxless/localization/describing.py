"""Arrays from each picture of a shard, computed only for the pictures that are not kept."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.core.batching import Batcher, batch_size
from boxless.core.progress import tracked
from boxless.core.requirements import Requirement, model_versions
from boxless.data.media.extraction import picture_digests
from boxless.data.media.pictures import read_pictures
from boxless.storage.image_arrays import Arrays, write_kept_arrays
from boxless.storage.kept import Keys, Store

DescribeBatch = Callable[[Sequence[NDArray[np.uint8]]], Sequence[Arrays]]  # of any sizes


def write_descriptions(
    images: pd.DataFrame,
    describe: Callable[[list[str]], Iterable[Arrays]],
    folder: Path,
    store: Store,
    models: Iterable[Requirement] = (),
) -> None:
    """Store the arrays of all IMAGES as `folder`. `describe` gets any paths that are new."""
    paths = dict(zip(images["image"], images["path"], strict=True))
    keys = image_keys(images, store, model_versions(models))
    write_kept_arrays(keys, lambda names: describe([paths[n] for n in names]), folder, store)


def image_keys(images: pd.DataFrame, store: Store, versions: Sequence[int] = ()) -> Keys:
    keys = (store.key(picture, *versions) for picture in picture_digests(images, store.digest))
    return dict(zip(images["image"], keys, strict=True))


def in_batches(
    describe: DescribeBatch, paths: Sequence[str], device_type: str = "cpu"
) -> Iterator[Arrays]:
    counted = tracked(read_pictures(paths, device_type), "describing", "image", len(paths))
    return Batcher(describe, batch_size(device_type))(counted)
