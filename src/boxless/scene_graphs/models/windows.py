"""A long or crowded video as short windows, so that the model's memory does not grow with it."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.scene_graphs.settings import TrainingSettings

Frame = TypeVar("Frame")
Integers = NDArray[np.int64]

# Action Genome's clips are never cut: they have up to 121 frames, of up to 100 detections.
WHOLE_FRAMES, WHOLE_PAIRS_A_FRAME = 128, 100
WINDOW_FRAMES = 32  # about a typical one of them
WINDOW_PAIRS = 1024  # ends a window sooner, since each pair costs memory


class Window(NamedTuple):
    """A window holds consecutive frames of one video, as rising rows of a table of pairs."""

    rows: Integers
    repeated: int = 0  # how many of the first rows are the last frame of the window before


def stays_whole(sizes: Integers) -> bool:
    """A video whose frames have `sizes` pairs is one clip, unless it is long or crowded."""
    most_cells = WHOLE_FRAMES * WHOLE_PAIRS_A_FRAME**2
    return len(sizes) <= WHOLE_FRAMES and bool((sizes**2).sum() <= most_cells)


def most_uncut_pairs(training_pairs: Path, training: TrainingSettings) -> int:
    """Count the most pairs that a step of training can take from videos that stay whole."""
    try:
        pairs = pd.read_parquet(training_pairs, columns=["video", "frame", "positive"])
    except (OSError, ValueError):  # the job that trains names the fault
        return 0
    frames = pairs.groupby(["video", "frame"]).positive.agg(["sum", "size"])
    drawn = frames["sum"] + (frames["size"] - frames["sum"]).clip(0, training.negatives_per_frame)
    videos = (sizes.to_numpy() for _, sizes in drawn.groupby("video"))
    whole = sorted(int(sizes.sum()) for sizes in videos if stays_whole(sizes))
    # Each clip may be joined by one that has no positive.
    at_once = training.clips_per_step * (1 if frames["sum"].all() else 2)
    return sum(whole[-at_once:])


def windows(
    rows: Integers, frames: Integers, counted: NDArray[np.bool_] | None = None, at_once: int = 1
) -> list[Window]:
    """The windows cover one video's `rows` [N], whose `frames` [N] rise.

    Each starts with the last frame of the one before, which is as far back as STTran looks. Only
    the pairs that are `counted` [N], by default all, fill a window. The model is to take
    `at_once` windows together, so each has its share of WINDOW_PAIRS.
    """
    starts = np.unique(frames, return_index=True)[1]
    bounds = np.append(starts, len(rows))
    sizes = np.diff(bounds) if counted is None else np.add.reduceat(counted, starts, dtype=int)
    if stays_whole(sizes):
        return [Window(rows)]

    # The first frame has no window of its own, since STTran reads it together with the second.
    found = []
    for run in runs(range(1, len(sizes)), lambda frame: int(sizes[frame]), WINDOW_PAIRS // at_once):
        shared = run[0] - 1
        repeated = bounds[run[0]] - bounds[shared] if shared else 0
        found.append(Window(rows[bounds[shared] : bounds[run[-1] + 1]], int(repeated)))
    return found or [Window(rows)]


def runs(
    frames: Iterable[Frame], pairs_of: Callable[[Frame], int], enough_pairs: int
) -> Iterator[list[Frame]]:
    """Each run is given once it has WINDOW_FRAMES or `enough_pairs`, so `frames` may be endless."""
    run: list[Frame] = []
    pairs = 0
    for frame in frames:
        run.append(frame)
        pairs += pairs_of(frame)
        if len(run) == WINDOW_FRAMES or pairs >= enough_pairs:
            yield run
            run, pairs = [], 0
    if run:
        yield run
