"""The tables through which stages meet. docs/tables.md describes them for users."""

from boxless.tables.csv_files import write_csv
from boxless.tables.parquet import Table
from boxless.tables.schemas import (
    DECISIONS,
    DETECTIONS,
    EVIDENCE,
    EXCLUSIONS,
    FRAME_KEY,
    FRAMES,
    LABEL_KEY,
    PAIR_KEY,
    PAIRS,
    PARTITION,
    PICTURES,
    PREDICTIONS,
    TRAINING_PAIRS,
    TRUTH,
    WEAK_LABELS,
)
from boxless.tables.selection import frame_positions, off_frames, on_frames

__all__ = [
    "DECISIONS",
    "DETECTIONS",
    "EVIDENCE",
    "EXCLUSIONS",
    "FRAMES",
    "FRAME_KEY",
    "LABEL_KEY",
    "PAIRS",
    "PAIR_KEY",
    "PARTITION",
    "PICTURES",
    "PREDICTIONS",
    "TRAINING_PAIRS",
    "TRUTH",
    "WEAK_LABELS",
    "Table",
    "frame_positions",
    "off_frames",
    "on_frames",
    "write_csv",
]
