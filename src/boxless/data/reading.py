"""This module has what every reader returns, and the steps that readers share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.core.errors import BoxlessError, suggestion
from boxless.core.paths import as_path
from boxless.vocabulary import Vocabulary

if TYPE_CHECKING:
    from boxless.data.gathering import GatheredRows
    from boxless.data.media.decoding import VideoInfo

Box = tuple[float, ...]  # x1, y1, x2, y2
Size = tuple[float, float]  # width, height
Shape = tuple[int, int, int]  # the upright width and height, and the EXIF orientation
Mask = NDArray[np.int16]  # [H, W] of places among the vocabulary's classes, or UNLABELLED
UNLABELLED = -1
SPLITS = ("train", "test")
DIFFICULT, CROWD = "difficult", "crowd"
FRAME_INTERVAL = 0.5  # seconds between a video's listed frames, as `predict` samples them
NO_SPANS: dict[str, Any] = {"stretch": 0, "time": nan, "duration": nan, "outside_spans": False}
UNSCORED = "no boxes, so its frame is not scored"


class Label(NamedTuple):
    """A label relates a subject and an object in one frame, with their boxes if they are known.

    A label with no subject is an object alone, whose `predicates` may be DIFFICULT and CROWD.
    """

    subject_class: str | None
    object_class: str
    predicates: list[str]
    subject_box: Box = ()
    object_box: Box = ()


@dataclass
class Reading:
    """It gathers a whole dataset, a video at a time. Files are named from the dataset's root."""

    vocabulary: Vocabulary | None = None  # by default, the labels' own words
    frames: GatheredRows = field(default_factory=lambda: _no_rows("FRAMES"))
    labels: GatheredRows = field(default_factory=lambda: _no_rows("WEAK_LABELS"))
    truth: GatheredRows = field(default_factory=lambda: _no_rows("TRUTH"))
    exclusions: GatheredRows = field(default_factory=lambda: _no_rows("EXCLUSIONS"))
    shapes: dict[str, Shape] = field(default_factory=dict)  # of the videos that the reader opened
    # By video: the size that its boxes refer to, how to read its mask, its absent annotation.
    annotated_sizes: dict[str, Size] = field(default_factory=dict)
    masks: dict[str, Callable[[], Mask]] = field(default_factory=dict)
    unannotated: dict[str, str] = field(default_factory=dict)
    # The videos whose labels are spans, those spans in both splits, and the videos that lack some.
    timed_videos: dict[str, VideoInfo] = field(default_factory=dict)
    spans: GatheredRows = field(default_factory=lambda: _no_rows("TRUE_SPANS"))
    partly_labelled: set[str] = field(default_factory=set)
    answers: GatheredRows = field(default_factory=lambda: _no_rows("ANSWERS"))
    frame_interval: float = FRAME_INTERVAL

    def add_clip(
        self,
        video: str,
        split: str,
        labels_by_frame: Mapping[int, Sequence[Label]],
        *,
        video_file: str | None = None,
        picture_files: Mapping[int, str] | None = None,
    ) -> None:
        """Add a clip of which only the middle frame may supervise. Frames count from 1."""
        numbers = sorted(labels_by_frame)
        middle = numbers[round((len(numbers) - 1) / 2)]  # halves go to even, as published
        for number in numbers:
            labelled, labels = split == "train" and number == middle, labels_by_frame[number]
            picture_file = picture_files[number] if picture_files else None
            self.add_frame(video, number, split, labelled, picture_file, video_file)
            if labelled:
                self.add_labels(video, number, labels)
            if all(label.object_box for label in labels):
                self.add_truth(video, number, labels)

    def add_picture(self, name: str, split: str, file: str, objects: Sequence[Label] = ()) -> None:
        """Add a clip of one frame that shows these objects."""
        self.add_frame(name, 1, split, split == "train", file, None)
        self.add_objects(name, objects)

    def add_objects(self, picture: str, objects: Sequence[Label]) -> None:
        """The weak labels say which classes it shows, and not how many of each."""
        plain = {each.object_class for each in objects if DIFFICULT not in each.predicates}
        classes = sorted({each.object_class for each in objects})
        labels = [Label(None, name, [] if name in plain else [DIFFICULT]) for name in classes]
        self.add_labels(picture, 1, labels)
        self.add_truth(picture, 1, [each for each in objects if each.object_box])

    def add_mask(self, picture: str, file: str | Path, read: Callable[[], Mask]) -> None:
        """It is read only if the picture is kept."""
        self.masks[picture] = read
        if not (file := as_path(file)).is_file():
            self.unannotated[picture] = str(file)

    def add_frame(
        self,
        video: str,
        frame: int,
        split: str,
        labelled: bool,
        picture_file: str | None,
        video_file: str | None,
    ) -> None:
        row = {"video": video, "frame": frame, "split": split, "labelled": labelled}
        files = {"picture_file": picture_file, "video_file": video_file}
        self.frames.add([row | files | NO_SPANS])

    def add_labels(self, video: str, frame: int, labels: Sequence[Label]) -> None:
        self.labels.add(_row(video, frame, index, label) for index, label in enumerate(labels))

    def add_truth(self, video: str, frame: int, labels: Sequence[Label]) -> None:
        self.truth.add(
            _row(video, frame, index, label)
            | dict(zip(SUBJECT_BOX, label.subject_box or [nan] * 4, strict=True))
            | dict(zip(OBJECT_BOX, label.object_box, strict=True))
            for index, label in enumerate(labels)
        )

    def exclude(
        self, reason: str, video: str, frame: int | None = None, label: str | None = None
    ) -> None:
        self.exclusions.add([{"video": video, "frame": frame, "label": label, "reason": reason}])

    def words(self) -> Vocabulary:
        if self.vocabulary:
            return self.vocabulary
        stated = self.labels.table, self.truth.table
        return Vocabulary.of_words(
            (name for rows in stated for name in rows["subject_class"].dropna().unique() if name),
            (name for rows in stated for name in chain.from_iterable(rows["predicates"])),
            (name for rows in stated for name in rows["object_class"].unique()),
        )


def _no_rows(table: str) -> GatheredRows:
    # Planning a run imports every format, and must not wait for pandas.
    from boxless import tables
    from boxless.data.gathering import GatheredRows

    return GatheredRows(getattr(tables, table))


def _row(video: str, frame: int, index: int, label: Label) -> dict[str, Any]:
    return {
        "video": video,
        "frame": frame,
        "label": index,
        "subject_class": label.subject_class,
        "object_class": label.object_class,
        "predicates": list(dict.fromkeys(label.predicates)),
    }


def class_places(names_by_id: Mapping[int, str], vocabulary: Vocabulary) -> Mask:
    """The result is a table from a dataset's own ids to places among its classes."""
    place = {name: index for index, name in enumerate(vocabulary.classes)}
    ids = range(max(names_by_id) + 1)
    return np.array([place.get(names_by_id.get(n, ""), UNLABELLED) for n in ids], np.int16)


def known_word(word: str, choices: Sequence[str]) -> str:
    """A `word` that the dataset lacks raises an error that `parsing` reports."""
    if word not in choices:
        raise ValueError(f"'{word}' is unknown. {suggestion(str(word), choices)}")
    return word


@contextmanager
def parsing(source: Path | str, format_name: str, *more: type[Exception]) -> Iterator[None]:
    """The block blames the file for a missing field, a wrong value, or `more` kinds of error."""
    faults: tuple[type[Exception], ...] = (OSError, LookupError, TypeError, ValueError)
    faults += (AttributeError, *more)
    try:
        yield
    except faults as error:
        cause = f"{error} is missing." if isinstance(error, KeyError) else error
        raise BoxlessError(f"{source} cannot be read as {format_name}: {cause}") from error
