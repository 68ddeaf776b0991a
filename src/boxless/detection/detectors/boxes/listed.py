"""Which of a file's boxes belong to a frame."""

import logging
import re
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.core.boxes import CORNERS, Floats
from boxless.core.errors import BoxlessError, some_of
from boxless.core.text import plain
from boxless.data.fitting import measured_shapes
from boxless.data.media.names import MEDIA_SUFFIXES
from boxless.detection.detector import Picture
from boxless.detection.detectors.boxes.files import read_boxes

logger = logging.getLogger(__name__)

ASPECT_TOLERANCE = 0.02  # resizing rounds each side
MEASURED_VIDEOS = 200  # before a run, of those whose size the file does not state
UPLOAD_PREFIX = re.compile(r"[0-9a-f]{8}-(?=.)")  # Label Studio's, as in a1b2c3d4-hall.png
EXPORT_SUFFIX = re.compile(r"_[a-z]{3,4}\.rf\.\w+$")  # Roboflow's, as in hall_png.rf.1f2e.jpg


class ListedBoxes:
    """Two names are one video if, but for case and extension, one path ends with the other."""

    def __init__(self, path: Path, ids: Path | None) -> None:
        self.path, (self._table, self.labels, self._faults) = path, read_boxes(path, ids)
        spellings: dict[str, str] = {}
        usual = {
            name: spellings.setdefault(_path(name).as_posix(), name)
            for name in self._table["video"].unique()
        }
        self._table["video"] = self._table["video"].map(usual)
        self._faults = {usual.get(name, name): fault for name, fault in self._faults.items()}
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
        self._renamed = self._by_former_stem()
        self._fitted: set[tuple[str, float, float]] = set()

    def frames_of(self, video: str) -> dict[int, NDArray[np.intp]]:
        """Return the rows of each frame that has any."""
        name = self._name_of(video)
        if name in self._faults:
            raise BoxlessError(f"In {self.path}, {self._faults[name]}")
        return {} if name is None else self._rows[name]

    def require_frames(self, video: str) -> list[int]:
        """List the frames that have boxes, in order, and raise if there are none."""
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
        """Return corners [N, 4] within the picture, their scores [N] and their labels [N]."""
        rows = self.frames_of(picture.video).get(picture.frame, np.empty(0, np.intp))
        size = np.array(picture.rgb.shape[1::-1], np.float32)
        boxes = self._scaled(rows, picture.video, size).clip(0, np.tile(size, 2))
        self._require_inside(picture.video, size)
        is_seen = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
        if not is_seen.all():
            logger.warning(
                "%s: %d boxes on frame %d of %s are empty or outside the picture, and left out.",
                *(self.path, (~is_seen).sum(), picture.frame, picture.video),
            )
        return boxes[is_seen], self._scores[rows[is_seen]], self._classes[rows[is_seen]]

    def check(self, frames: pd.DataFrame) -> None:
        """Check that the file is about these frames, and that no name fits two of their videos."""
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
            advice = "Frames count from 1." if owners else "None of its names fits one of theirs."
            raise BoxlessError(
                f"No box of {self.path} is on one of the frames. The first box is on frame "
                f"{first['frame']} of {first['video']}, and the frames begin with "
                f"{some_of(bare, 1)}. {advice}"
            )
        if bare:
            counts = f"{len(bare):,} of {len(frames):,}"
            logger.warning("%s has no box on %s frames: %s.", self.path, counts, some_of(bare, 3))
        if unused := self._table.index.nunique() - self._table.index[used].nunique():
            logger.info("%s: %d boxes are on other frames.", self.path, unused)

    def check_sizes(self, frames: pd.DataFrame, root: Path) -> None:
        """Check that the boxes fit the pictures of these FRAMES, without decoding any."""
        rows: dict[str, NDArray[np.intp]] = {}
        for video, numbers in frames.groupby("video")["frame"]:
            listed = self.frames_of(str(video))
            if own := [listed[number] for number in numbers if number in listed]:
                rows[str(video)] = np.concatenate(own)
        sized = [video for video, own in rows.items() if not np.isnan(self._sizes[own]).all()]
        measured = frames[frames["video"].isin([*sized, *list(rows)[:MEASURED_VIDEOS]])]
        for video, shape in measured_shapes(measured.drop_duplicates("video"), root, {}).items():
            size = np.array(shape[:2], np.float32)
            self._scaled(rows[video], video, size)
            self._require_inside(video, size)

    def _scaled(self, rows: NDArray[np.intp], video: str, size: Floats) -> Floats:
        """Return corners [N, 4] in the pixels of a picture of this width and height."""
        scales = np.nan_to_num(size / self._sizes[rows], nan=1)
        for row in rows[abs(scales[:, 0] / scales[:, 1] - 1) > ASPECT_TOLERANCE]:
            raise BoxlessError(
                "{} says that frame {} of {} has {:g} × {:g} pixels, and it has {:g} × {:g}. "
                "Detect on whole, upright pictures.".format(
                    self.path, self._table["frame"].iloc[row], video, *self._sizes[row], *size
                )
            )
        scaled: Floats = self._boxes[rows] * np.tile(scales, 2)
        return scaled

    def _require_inside(self, video: str, size: Floats) -> None:
        """A tracker's box may drift off the picture, but not most of a video's."""
        if (key := (video, size[0], size[1])) in self._fitted or not self.frames_of(video):
            return
        rows = np.concatenate(list(self.frames_of(video).values()))
        boxes, limits = self._boxes[rows], np.where(self._sizes[rows] > 0, self._sizes[rows], size)
        if ((boxes[:, :2] + boxes[:, 2:]) / 2 > limits).any(axis=1).mean() > 0.5:
            raise BoxlessError(
                "In {}, most boxes of {} lie outside its {:g} × {:g} pixels, as if they were found "
                "on a larger copy. Scale them to fit.".format(self.path, video, *limits[0])
            )
        self._fitted.add(key)

    def _by_former_stem(self) -> dict[str, list[str]]:
        """Find the names that a labelling tool changed, whose folders are then the tool's own."""
        stems = {name: stem for (stem,), names in self._by_stem.items() for name in names}
        prefixed = [name for name, stem in stems.items() if UPLOAD_PREFIX.match(stem)]
        renamed = defaultdict(list)
        if not all(stems[name][:8].isdigit() for name in prefixed):  # or they may be dates
            for name in prefixed:
                renamed[UPLOAD_PREFIX.sub("", stems[name], 1)].append(name)
        for name in (name for name, stem in stems.items() if EXPORT_SUFFIX.search(stem)):
            renamed[former := EXPORT_SUFFIX.sub("", stems[name])] = [name]
            self._faults[name] = (
                f"{name} is Roboflow's copy of {former}, which it may have flipped or cropped. "
                "Use those copies as the dataset's pictures, or detect on the originals."
            )
        return renamed

    def _name_of(self, video: str) -> str | None:
        """Return the name that the file has for this video."""
        wanted = _parts(video)
        fitting = {
            name: len(own) == len(wanted)
            for name in self._by_stem.get(wanted[:1], ())
            if (own := _parts(name))[: len(wanted)] == wanted[: len(own)]
        }
        exact = [name for name in fitting if name == video]
        names = exact or [name for name, is_whole in fitting.items() if is_whole] or list(fitting)
        if exact:  # the same name without its extension would lose its boxes
            names += [n for n in fitting if n != video and _path(n).parts == wanted[::-1]]
        names = names or self._renamed.get(wanted[0], [])
        if len(names) > 1:
            raise BoxlessError(
                f"In {self.path}, {video} could be {' or '.join(sorted(names)[:3])}."
            )
        return names[0] if names else None


def _path(video: str) -> PurePosixPath:
    return PurePosixPath(plain(video.replace("\\", "/")))


def _parts(video: str) -> tuple[str, ...]:
    """Split a path into its name, without the extension, and then its folders upwards."""
    path = _path(video)
    return (path.stem if path.suffix in MEDIA_SUFFIXES else path.name, *path.parts[-2::-1])
