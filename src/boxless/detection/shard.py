"""The files of one shard of the proposal cache. docs/detector-reference.md describes them."""

from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

from boxless.detection.frame_proposals import NO_FEATURES, FrameProposals, TabulatedFrames, tabulate
from boxless.storage.arrays import growing_arrays, open_array
from boxless.storage.atomic import atomic_path
from boxless.tables import DETECTIONS, PAIRS

DETECTIONS_FILE, PAIRS_FILE = "detections.parquet", "pairs.parquet"
FEATURES_FILE, UNION_FILE = "features.f16", "union.f16"
FRAMES_A_TABLE = 32  # a table costs milliseconds, however few its rows


def write_proposals(frames: Iterable[FrameProposals], folder: Path) -> None:
    """Stream `frames` to disk, so that only one frame's features are held at a time."""
    with atomic_path(folder) as partial, ExitStack() as stack:
        partial.mkdir()
        add_detections = stack.enter_context(DETECTIONS.growing(partial / DETECTIONS_FILE))
        add_pairs = stack.enter_context(PAIRS.growing(partial / PAIRS_FILE))
        add_rows = stack.enter_context(growing_arrays(partial, FEATURES_FILE, UNION_FILE))
        for first in (stream := iter(frames)):
            boxes = []
            for frame in chain([first], islice(stream, FRAMES_A_TABLE - 1)):
                add_rows(FEATURES_FILE, frame.features)
                if frame.union is not None:
                    add_rows(UNION_FILE, frame.union)
                boxes.append(frame._replace(features=NO_FEATURES, union=None))
            detections, pairs = tabulate(boxes)
            add_detections(detections)
            add_pairs(pairs)


def read_proposals(folder: Path) -> TabulatedFrames:
    """Open a shard's frames. Their features stay on disk."""
    tables = DETECTIONS.read(folder / DETECTIONS_FILE), PAIRS.read(folder / PAIRS_FILE)
    features, union = open_array(folder, FEATURES_FILE), open_array(folder, UNION_FILE)
    return TabulatedFrames(*tables, features, union)
