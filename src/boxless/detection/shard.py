"""The files of one shard of the proposal cache. docs/detector-reference.md describes them."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from boxless.storage.arrays import Float16Array, growing_arrays, open_array
from boxless.storage.atomic import atomic_path
from boxless.tables import DETECTIONS, PAIRS

DETECTIONS_FILE, PAIRS_FILE = "detections.parquet", "pairs.parquet"
FEATURES_FILE, UNION_FILE = "features.f16", "union.f16"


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
        add_detections = stack.enter_context(DETECTIONS.growing(partial / DETECTIONS_FILE))
        add_pairs = stack.enter_context(PAIRS.growing(partial / PAIRS_FILE))
        add_rows = stack.enter_context(growing_arrays(partial, FEATURES_FILE, UNION_FILE))
        for frame in frames:
            add_detections(frame.detections)
            add_pairs(frame.pairs)
            add_rows(FEATURES_FILE, frame.features)
            if frame.union is not None:
                add_rows(UNION_FILE, frame.union)


def read_proposals(folder: Path) -> Proposals:
    """All frames of a folder that holds any, with the features left on disk."""
    features = open_array(folder, FEATURES_FILE)
    assert features is not None
    detections, pairs = DETECTIONS.read(folder / DETECTIONS_FILE), PAIRS.read(folder / PAIRS_FILE)
    return Proposals(detections, pairs, features, open_array(folder, UNION_FILE))
