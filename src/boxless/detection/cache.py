"""Reading the proposal cache: its shards as one, in an order that their number does not change."""

import mmap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.core.errors import BoxlessError
from boxless.core.paths import as_paths
from boxless.detection.shard import DETECTIONS_FILE, FEATURES_FILE, PAIRS_FILE, UNION_FILE
from boxless.storage.arrays import Float16Array, open_array
from boxless.storage.parquet import Table
from boxless.tables import DETECTIONS, FRAME_KEY, PAIR_KEY, PAIRS, on_frames

Folders = str | Path | Iterable[str | Path]  # one shard, or any number


def read_pairs(folders: Folders, on: pd.DataFrame | None = None) -> pd.DataFrame:
    """Read the PAIRS of all shards, by video, frame, subject and object.

    With `on`, only those on its frames are kept, and one shard at a time is in memory.
    """
    return _rows(PAIRS, PAIRS_FILE, folders, on).sort_values(PAIR_KEY, ignore_index=True)


def read_detections(folders: Folders, on: pd.DataFrame | None = None) -> pd.DataFrame:
    """Read the DETECTIONS of all shards, in order. `on` is as for `read_pairs`."""
    detections = _rows(DETECTIONS, DETECTIONS_FILE, folders, on)
    return detections.sort_values([*FRAME_KEY, "detection"], ignore_index=True)


def _rows(table: Table, name: str, folders: Folders, on: pd.DataFrame | None) -> pd.DataFrame:
    files = [folder / name for folder in as_paths(folders)]
    if on is None or not files:
        return table.read(files)
    return pd.concat(on_frames(table.read(file), on) for file in files)


class PairFeatures(NamedTuple):
    subject: Float16Array  # [N, F]
    object: Float16Array  # [N, F]
    union: Float16Array | None  # [N, C, grid, grid]


class ProposalCache:
    """The cache holds every pair in memory, and reads features only when they are asked for.

    An `added` shard has further pairs on the others' frames, with its own copy of their boxes.
    """

    def __init__(self, folders: Folders, added: Folders = ()) -> None:
        folders, added = as_paths(folders), as_paths(added)
        self._boxes = _ShardedArray([*folders, *added], FEATURES_FILE)
        self._unions = _ShardedArray([*folders, *added], UNION_FILE)
        if self._unions.row_shape and self._unions.present != self._boxes.present:
            raise _mixed(folders)
        self.feature_width: int = self._boxes.row_shape[0] if self._boxes.row_shape else 0
        self.union_shape = cast("tuple[int, int, int] | None", self._unions.row_shape)

        stored = _stacked(PAIRS, PAIRS_FILE, folders, added).sort_values(PAIR_KEY)
        self._union_rows = stored.index.to_numpy()
        self.pairs = stored[PAIRS.columns].reset_index(drop=True)

        # A frame's detections are stored together and in order, so its first one places them all.
        detections = _stacked(DETECTIONS, DETECTIONS_FILE, folders, added)
        key = [*FRAME_KEY, "added"]
        firsts = detections.loc[detections["detection"] == 0, key].reset_index(names="row")
        if firsts.duplicated(key).any():
            raise _mixed(folders)
        first_rows = stored[key].merge(firsts, how="left")["row"].to_numpy(np.int64)
        self._subject_rows = first_rows + self.pairs["subject"].to_numpy()
        self._object_rows = first_rows + self.pairs["object"].to_numpy()

    def features(self, rows: NDArray[np.integer]) -> PairFeatures:
        """Return the features of the pairs at these positions [N] in `pairs`."""
        return PairFeatures(
            self._boxes.take(self._subject_rows[rows]),
            self._boxes.take(self._object_rows[rows]),
            self._unions.take(self._union_rows[rows]) if self.union_shape else None,
        )


def _stacked(
    table: Table, name: str, folders: Sequence[Path], added: Sequence[Path]
) -> pd.DataFrame:
    """Read the rows of all shards end to end, and flag those that are `added`."""
    rows = table.read(Path(folder, name) for folder in (*folders, *added))
    extra = len(table.read(Path(folder, name) for folder in added))
    return rows.assign(added=rows.index >= len(rows) - extra)


class _ShardedArray:
    """This indexes one array of every shard as if they lay end to end."""

    def __init__(self, folders: Sequence[Path], name: str) -> None:
        opened = [open_array(folder, name) for folder in folders]
        self.present = [array is not None for array in opened]
        self.arrays = [array for array in opened if array is not None]
        self.starts = np.cumsum([0, *map(len, self.arrays)])
        shapes = {array.shape[1:] for array in self.arrays}
        if len(shapes) > 1:
            raise _mixed(folders)
        self.row_shape = shapes.pop() if shapes else None

    def take(self, rows: NDArray[np.int64]) -> Float16Array:
        shards = np.searchsorted(self.starts, rows, side="right") - 1
        if len(rows) and (shards == shards[0]).all():  # as for one clip: a single copy will do
            return _copied(self.arrays[shards[0]], rows - self.starts[shards[0]])
        taken = np.empty((len(rows), *(self.row_shape or [0])), np.float16)
        for shard in np.unique(shards):
            here = shards == shard
            taken[here] = _copied(self.arrays[shard], rows[here] - self.starts[shard])
        return taken


def _copied(array: Float16Array, rows: NDArray[np.int64]) -> Float16Array:
    """The pages that were read are let go, or an epoch would make the whole file resident."""
    copy: Float16Array = np.asarray(array)[rows]
    if isinstance(array.base, mmap.mmap):
        array.base.madvise(mmap.MADV_DONTNEED)  # they stay in the system's cache of files
    return copy


def _mixed(folders: Sequence[Path]) -> BoxlessError:
    return BoxlessError(
        f"The shards in {folders[0].parent} come from different runs: they repeat a frame, or "
        "their features differ in shape. Delete them to have them remade."
    )
