"""Which of a file's boxes belong to a frame."""

import logging
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.core.boxes import CORNERS, Floats
from boxless.core.errors import BoxlessError, some_of
from boxless.core.text import plain
from boxless.data.media.names import MEDIA_SUFFIXES
from boxless.vision.detector import Picture
from boxless.vision.detectors.boxes.files import read_boxes

logger = logging.getLogger(__name__)

ASPECT_TOLERANCE = 0.02  # resizing rounds each side


class ListedBoxes:
    """Two names are one video if, but for case and extension, one path ends with the other."""

    def __init__(self, path: Path, ids: Path | None) -> None:
        self.path, (self._table, self.labels) = path, read_boxes(path, ids)
        self._boxes = self._table[list(CORNERS)].to_numpy(np.float32)
        self._scores = self._table["score"].to_numpy(np.float32)
        self._classes = self._table["class"].to_numpy(object)
        self._sizes = self._table[["width", "height"]].to_numpy(np.float32)
        rows_of: Any = self._table.groupby(["video", "frame"], observed=True).indices
        self._rows: dict[str, dict[int, NDArray[np.intp]]] = defaultdict(dict)
        for (video, frame), rows in rows_of.items():
            self._rows[video][int(frame)] = rows
        self._by_stem = defaultdict(list)
        for video in self._rows:
            self._by_stem[_parts(video)[:1]].append(video)

    def frames_of(self, video: str) -> dict[int, NDArray[np.intp]]:
        """The rows of each frame that has any."""
        name = self._name_of(video)
        return {} if name is None else self._rows[name]

    def require_frames(self, video: str) -> list[int]:
        """Those that have boxes, in order."""
        if frames := self.frames_of(video):
            return sorted(frames)
        remedy = f"It names {some_of(self._rows, 3)}."
        if namesakes := self._by_stem.get(_parts(video)[:1]):
            remedy = (
                f"It has {some_of(namesakes, 3)}, in another folder. If that is the same, leave "
                f"the folder out of the file, or run in the folder that holds {Path(video).name}."
            )
        raise BoxlessError(f"{self.path} has no box on {video}. {remedy}")

    def on(self, picture: Picture) -> tuple[Floats, Floats, NDArray[np.object_]]:
        """Boxes [N, 4] as corners within the picture, their scores [N] and their labels [N]."""
        rows = self.frames_of(picture.video).get(picture.frame, np.empty(0, np.intp))
        size = np.array(picture.rgb.shape[1::-1], np.float32)
        scales = np.nan_to_num(size / self._sizes[rows], nan=1)
        if (abs(scales[:, 0] / scales[:, 1] - 1) > ASPECT_TOLERANCE).any():
            raise BoxlessError(
                "{} says that frame {} of {} has {:g} × {:g} pixels, and it has {:g} × {:g}. "
                "Detect on whole, upright pictures.".format(
                    self.path, picture.frame, picture.video, *self._sizes[rows[0]], *size
                )
            )
        boxes = (self._boxes[rows] * np.tile(scales, 2)).clip(0, np.tile(size, 2))
        is_seen = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
        if not is_seen.all():
            logger.warning(
                "%s: %d boxes on frame %d of %s are empty or outside the picture, and left out.",
                *(self.path, (~is_seen).sum(), picture.frame, picture.video),
            )
        return boxes[is_seen], self._scores[rows[is_seen]], self._classes[rows[is_seen]]

    def check(self, frames: pd.DataFrame) -> None:
        """That the file is about these frames, and that no name in it fits two of their videos."""
        owners: dict[str, str] = {}
        used, bare = np.zeros(len(self._table), bool), []
        for video, numbers in frames.groupby("video")["frame"]:
            name = self._name_of(str(video))
            if name is not None and owners.setdefault(name, str(video)) != video:
                raise BoxlessError(
                    f"{self.path}: '{name}' could be {owners[name]} or {video}. Give its folder."
                )
            listed = self.frames_of(str(video))
            bare += [f"frame {number} of {video}" for number in numbers if number not in listed]
            for number in listed.keys() & set(numbers):
                used[listed[number]] = True
        if not used.any():
            first = self._table.iloc[0]
            raise BoxlessError(
                f"No box of {self.path} is on one of the frames. The first box is on frame "
                f"{first['frame']} of {first['video']}, and the frames begin with "
                f"{some_of(bare, 1)}. Frames count from 1."
            )
        if bare:
            counts = f"{len(bare):,} of {len(frames):,}"
            logger.warning("%s has no box on %s frames: %s.", self.path, counts, some_of(bare, 3))
        if unused := self._table.index.nunique() - self._table.index[used].nunique():
            logger.info("%s: %d boxes are on other frames.", self.path, unused)

    def _name_of(self, video: str) -> str | None:
        """The file's name for it."""
        wanted = _parts(video)
        fitting = {
            name: len(own) == len(wanted)
            for name in self._by_stem.get(wanted[:1], ())
            if (own := _parts(name))[: len(wanted)] == wanted[: len(own)]
        }
        exact = [name for name in fitting if name == video]
        names = exact or [name for name, is_whole in fitting.items() if is_whole] or list(fitting)
        if len(names) > 1:
            raise BoxlessError(
                f"In {self.path}, {video} could be {' or '.join(sorted(names)[:3])}."
            )
        return names[0] if names else None


def _parts(video: str) -> tuple[str, ...]:
    """From the name, without its extension, up through its folders."""
    path = PurePosixPath(plain(video.replace("\\", "/")))
    return (path.stem if path.suffix in MEDIA_SUFFIXES else path.name, *path.parts[-2::-1])
