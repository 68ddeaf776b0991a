"""True boxes in the pixels of the pictures at hand, which need not be those annotated."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.core.errors import BoxlessError, some_of
from boxless.data.media.decoding import probe_video
from boxless.data.media.extraction import find_sources
from boxless.data.media.pictures import picture_size
from boxless.data.reading import Size

logger = logging.getLogger(__name__)

BOXES = [*SUBJECT_BOX, *OBJECT_BOX]
STRETCH = 0.05  # by which rounding may change a scaled video's proportions
LEAST_INSIDE = 0.5  # of a box's area: with less, no box in the picture reaches an IoU of 0.5


def measured_sizes(frames: pd.DataFrame, root: Path) -> dict[str, Size]:
    """Of each video in FRAMES. One that cannot be read is left for extraction to report."""
    sizes: dict[str, Size] = {}
    sources = find_sources(frames.drop_duplicates("video"), root)
    for video, source in tqdm(sources.items(), "Sizes", unit="video", delay=2, disable=None):
        [path] = [*source.pictures.values(), *source.videos]
        with suppress(BoxlessError):
            sizes[video] = picture_size(path) if source.pictures else probe_video(path).size
    return sizes


def fitted_to_pictures(
    truth: pd.DataFrame, annotated: Mapping[str, Size], measured: Mapping[str, Size]
) -> pd.DataFrame:
    """TRUTH scaled from each video's `annotated` size, with warnings of what still cannot fit."""
    before, after = (_by_row(truth, sizes) for sizes in (annotated, measured))
    scale = np.nan_to_num(after / np.where(before > 0, before, np.nan), nan=1)
    corners = truth[BOXES].to_numpy(np.float64).reshape(-1, 2, 2, 2) * scale[:, None, None]

    extents = corners[:, :, 1] - corners[:, :, 0]
    within = np.diff(corners.clip(0, after[:, None, None]), axis=2)[:, :, 0]
    frames = "frame " + truth["frame"].astype(str) + " of " + truth["video"]
    doubts = {
        "These videos are not of the size that was annotated, so their true boxes are scaled. "
        "Imported detections, and tables for `boxless score`, must be in the videos' own pixels": (
            truth["video"][(scale != 1).any(1)]
        ),
        "These videos have other proportions than were annotated, as if cropped or turned": (
            truth["video"][np.abs(scale[:, 0] / scale[:, 1] - 1) > STRETCH]
        ),
        "True boxes are empty, so nothing can match them, in": frames[(extents <= 0).any((1, 2))],
        "True boxes lie mostly outside the picture, so nothing can match them, in": (
            frames[(within.prod(2) < LEAST_INSIDE * extents.prod(2)).any(1)]
        ),
    }
    for doubt, names in doubts.items():
        if len(names):
            logger.warning("%s: %s.", doubt, some_of(names.unique()))
    scaled = corners.reshape(-1, len(BOXES)).astype(np.float32)
    return truth.assign(**dict(zip(BOXES, scaled.T, strict=True)))


def _by_row(truth: pd.DataFrame, sizes: Mapping[str, Size]) -> np.ndarray:
    """[N, 2], and not a number where unknown."""
    table = pd.DataFrame(list(sizes.values()), list(sizes), ["width", "height"], float)
    return table.reindex(truth["video"]).to_numpy()
