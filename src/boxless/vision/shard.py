"""The files of one shard of the proposal cache. docs/detectors.md describes them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from boxless.core.errors import BoxlessError
from boxless.storage.atomic import atomic_path
from boxless.storage.documents import read_document, write_document
from boxless.storage.parquet import Table
from boxless.storage.tables import DETECTIONS, PAIRS

FORMAT_VERSION = 1
MANIFEST, DETECTIONS_FILE, PAIRS_FILE = "shard.json", "detections.parquet", "pairs.parquet"
FEATURES_FILE, UNION_FILE = "features.f16", "union.f16"
FRAMES_A_ROW_GROUP = 256  # or videos, when they are joined

Float16Array = NDArray[np.float16]
_STORED = np.dtype("<f2")


@dataclass(frozen=True)
class Proposals:
    """All that is kept of one frame, or of several end to end."""

    detections: pd.DataFrame  # DETECTIONS, N rows
    pairs: pd.DataFrame  # PAIRS, P rows; `subject` and `object` count from their frame's first row
    features: Float16Array  # [N, F]
    union: Float16Array | None  # [P, C, grid, grid]


def write_proposals(frames: Iterable[Proposals], folder: Path) -> None:
    """Stream `frames` to disk: features at once, and tables a row group at a time."""
    with atomic_path(folder) as partial, ExitStack() as stack:
        partial.mkdir()
        detections = stack.enter_context(_growing_table(DETECTIONS, partial / DETECTIONS_FILE))
        pairs = stack.enter_context(_growing_table(PAIRS, partial / PAIRS_FILE))
        features = _GrowingArray(stack.enter_context((partial / FEATURES_FILE).open("wb")))
        union = _GrowingArray(stack.enter_context((partial / UNION_FILE).open("wb")))
        for frame in frames:
            detections.append(frame.detections)
            pairs.append(frame.pairs)
            features.append(frame.features)
            if frame.union is not None:
                union.append(frame.union)
        shapes = {FEATURES_FILE: features.shape, UNION_FILE: union.shape}
        write_document({"shapes": shapes}, partial / MANIFEST, FORMAT_VERSION)


def read_proposals(folder: Path) -> Proposals:
    """All frames of a folder that holds any, with the features left on disk."""
    features = open_array(folder, FEATURES_FILE)
    assert features is not None
    detections, pairs = DETECTIONS.read(folder / DETECTIONS_FILE), PAIRS.read(folder / PAIRS_FILE)
    return Proposals(detections, pairs, features, open_array(folder, UNION_FILE))


def write_arrays(parts: Iterable[Mapping[str, NDArray[Any]]], folder: Path) -> None:
    """Stream rows to the files that each part names, in a `folder` that exists."""
    arrays: dict[str, _GrowingArray] = {}
    with ExitStack() as stack:
        for part in parts:
            for name, rows in part.items():
                if name not in arrays:
                    arrays[name] = _GrowingArray(stack.enter_context((folder / name).open("wb")))
                arrays[name].append(rows)
    shapes = {name: array.shape for name, array in arrays.items()}
    write_document({"shapes": shapes}, folder / MANIFEST, FORMAT_VERSION)


def open_array(folder: Path, name: str) -> Float16Array | None:
    """The memory-mapped FEATURES_FILE or UNION_FILE, or None if no frame gave that array."""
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


@dataclass
class _GrowingArray:
    file: BinaryIO
    shape: tuple[int, ...] | None = None

    def append(self, rows: Float16Array) -> None:
        count, *row_shape = self.shape or (0, *rows.shape[1:])
        if list(rows.shape[1:]) != row_shape:
            raise ValueError(f"Features of shape {rows.shape} follow others of {self.shape}.")
        self.file.write(np.ascontiguousarray(rows, _STORED).data)
        self.shape = (count + len(rows), *row_shape)


class _GrowingTable:
    def __init__(self, table: Table, writer: pq.ParquetWriter) -> None:
        self.table, self.writer = table, writer
        self.waiting: list[pd.DataFrame] = []

    def append(self, rows: pd.DataFrame) -> None:
        self.waiting.append(rows)
        if len(self.waiting) == FRAMES_A_ROW_GROUP:
            self.flush()

    def flush(self) -> None:
        rows = self.table.concat(self.waiting)
        self.writer.write_table(pa.Table.from_pandas(rows, self.table.schema))
        self.waiting.clear()


@contextmanager
def _growing_table(table: Table, path: Path) -> Iterator[_GrowingTable]:
    with pq.ParquetWriter(path, table.schema, compression="zstd") as writer:
        growing = _GrowingTable(table, writer)
        yield growing
        growing.flush()
