"""True boxes and masks are fitted to the upright pictures, which need not be those annotated."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import nan
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from boxless.core.boxes import BOXES, Floats
from boxless.core.errors import BoxlessError, some_of
from boxless.core.progress import tracked
from boxless.data.media.decoding import probe_video
from boxless.data.media.extraction import find_sources
from boxless.data.media.pictures import picture_shape
from boxless.data.reading import Label, Mask, Shape, Size

logger = logging.getLogger(__name__)

MASK_SIDE = 128  # masks are stored on a square grid of this side
SMALLEST_REGION = 0.002  # of the picture; smaller ones are specks, not objects
STRETCH = 0.05  # by which rounding may change a scaled video's proportions
OVERHANG = 0.1  # of a box's area, that may lie outside its picture
# EXIF orientations that swap the axes, and whether they then reverse x and y.
SIDEWAYS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}
MEASURED_AT_ONCE = 10_000  # a video's paths take a kilobyte


def measured_shapes(
    frames: pd.DataFrame, root: Path, known: Mapping[str, Shape]
) -> dict[str, Shape]:
    """`frames` has one row for each video. An unreadable one is left for extraction to report."""
    shapes = {video: known[video] for video in frames["video"].tolist() if video in known}
    frames = frames[~frames["video"].isin(shapes)]
    parts = (frames[at : at + MEASURED_AT_ONCE] for at in range(0, len(frames), MEASURED_AT_ONCE))
    sources = (each for part in parts for each in find_sources(part, root).items())
    for video, source in tracked(sources, "sizes", "video", len(frames)):
        [path] = [*source.pictures.values(), *source.videos]
        with suppress(BoxlessError):
            shapes[video] = picture_shape(path) if source.pictures else (*probe_video(path).size, 1)
    return shapes


def fitted_boxes(
    truth: pd.DataFrame, annotated: Mapping[str, Size], shapes: Mapping[str, Shape]
) -> pd.DataFrame:
    """TRUTH is turned and scaled from each video's `annotated` size. What cannot fit is named."""
    before = _by_row(truth, annotated, 2)
    size, orientation = np.split(_by_row(truth, shapes, 3), [2], axis=1)
    corners = truth[BOXES].to_numpy(np.float64, copy=True).reshape(-1, 2, 2, 2)  # box, corner, axis
    swapped = (before == size[:, ::-1]).all(1) & (size[:, 0] != size[:, 1])
    for kind, reverses in SIDEWAYS.items():
        rows = swapped & (orientation[:, 0] == kind)  # annotated on the pixels as stored
        turned = corners[rows][..., ::-1]
        corners[rows] = np.where(reverses, size[rows, None, None] - turned[:, :, ::-1], turned)
        before[rows], swapped[rows] = size[rows], False
    scale = np.nan_to_num(size / np.where((before > 0) & ~swapped[:, None], before, nan), nan=1)
    corners *= scale[:, None, None]

    extents = corners[:, :, 1] - corners[:, :, 0]
    within = np.diff(corners.clip(0, size[:, None, None]), axis=2)[:, :, 0]
    same_size = (orientation[:, 0] < min(SIDEWAYS)) | (size[:, 0] == size[:, 1])
    videos = truth["video"]
    frames = videos.where(
        truth["frame"] == 1, "frame " + truth["frame"].astype(str) + " of " + videos
    )
    doubts = {
        "These are not of the size that was annotated, so their true boxes are scaled. Imported "
        "detections, and tables for `boxless score`, must be in the videos' own pixels": (
            videos[(scale != 1).any(1)]
        ),
        "These have other proportions than were annotated, as if cropped or turned": (
            videos[swapped | (np.abs(scale[:, 0] / scale[:, 1] - 1) > STRETCH)]
        ),
        "These are turned or mirrored by EXIF data, and their boxes are taken to be upright": (
            videos[(orientation[:, 0] > 1) & same_size & ~np.isnan(before).any(1)]
        ),
        "These have an empty box, which nothing can match": frames[(extents <= 0).any((1, 2))],
        "These have a box that runs well past the picture's edge": (
            frames[(within.prod(2) < (1 - OVERHANG) * extents.prod(2)).any(1)]
        ),
    }
    for doubt, names in doubts.items():
        if len(names):
            logger.warning("%s: %s.", doubt, some_of(names.unique()))
    fitted = corners.reshape(-1, len(BOXES)).astype(np.float32)
    return truth.assign(**dict(zip(BOXES, fitted.T, strict=True)))


def fitted_mask(
    mask: Mask, picture: str, shape: Shape, things: Sequence[str]
) -> tuple[Mask, list[Label]]:
    """It gives the upright mask at MASK_SIDE, and a box for each connected region of a thing."""
    width, height, orientation = shape
    if orientation in SIDEWAYS and mask.shape == (width, height) != (height, width):
        reverse_x, reverse_y = SIDEWAYS[orientation]
        mask = np.ascontiguousarray(mask.T[:: -1 if reverse_y else 1, :: -1 if reverse_x else 1])
    elif orientation > 1:
        logger.warning("%s is turned by EXIF data, and its mask is taken to be upright.", picture)
    if mask.shape != (height, width):
        raise BoxlessError(
            f"{picture} has {width} × {height} pixels, and its mask has "
            f"{mask.shape[1]} × {mask.shape[0]}."
        )
    objects = []
    for place in np.intersect1d(mask, np.arange(len(things))):
        regions = cv2.connectedComponentsWithStats((mask == place).astype(np.uint8))[2][1:]
        objects += [
            Label(None, things[place], [], object_box=(x, y, x + across, y + down))
            for x, y, across, down, area in regions.tolist()
            if area >= SMALLEST_REGION * mask.size
        ]
    small = cv2.resize(mask, (MASK_SIDE, MASK_SIDE), interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(small, np.int16), objects


def _by_row(truth: pd.DataFrame, values: Mapping[str, Sequence[float]], width: int) -> Floats:
    """The result [N, width] has the values of each row's video, or NaN where they are unknown."""
    table = pd.DataFrame(list(values.values()), list(values), range(width), float)
    return table.reindex(truth["video"]).to_numpy(copy=True)
