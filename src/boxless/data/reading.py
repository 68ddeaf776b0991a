"""What every reader returns, and the steps that readers share."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.core.errors import BoxlessError, suggestion
from boxless.data.vocabulary import Vocabulary
from boxless.storage.tables import EXCLUSIONS, FRAMES, TRUTH, WEAK_LABELS

Box = tuple[float, ...]  # x1, y1, x2, y2
Size = tuple[float, float]  # width, height


class Pair(NamedTuple):
    """A related subject and object in one frame."""

    subject_class: str
    object_class: str
    predicates: list[str]
    subject_box: Box = ()
    object_box: Box = ()


@dataclass(frozen=True)
class Reading:
    """A whole dataset, before `holdout` and `limit`."""

    vocabulary: Vocabulary
    frames: pd.DataFrame  # FRAMES
    labels: pd.DataFrame  # WEAK_LABELS, of every frame that has any
    truth: pd.DataFrame  # TRUTH
    exclusions: pd.DataFrame  # EXCLUSIONS
    # By video, the width and height that its boxes refer to, where the files say.
    annotated_sizes: Mapping[str, Size] = field(default_factory=dict)


@dataclass
class Collector:
    """Gathers a Reading, video by video."""

    frames: list[dict[str, Any]] = field(default_factory=list)
    labels: list[dict[str, Any]] = field(default_factory=list)
    truth: list[dict[str, Any]] = field(default_factory=list)
    exclusions: list[dict[str, Any]] = field(default_factory=list)
    annotated_sizes: dict[str, Size] = field(default_factory=dict)

    def add_clip(
        self,
        video: str,
        split: str,
        pairs_by_frame: Mapping[int, Sequence[Pair]],
        *,
        video_file: str | None = None,
        picture_files: Mapping[int, str] | None = None,
    ) -> None:
        """Add a fully annotated clip, of which only the middle frame may supervise."""
        numbers = sorted(pairs_by_frame)
        middle = numbers[round((len(numbers) - 1) / 2)]  # halves go to even, as published
        for number in numbers:
            labelled = split == "train" and number == middle
            picture_file = picture_files[number] if picture_files else None
            self.add_frame(video, number, split, labelled, picture_file, video_file)
            if labelled:
                self.add_labels(video, number, pairs_by_frame[number])
            self.add_truth(video, number, pairs_by_frame[number])

    def add_frame(
        self,
        video: str,
        frame: int,
        split: str,
        labelled: bool,
        picture_file: str | None,
        video_file: str | None,
    ) -> None:
        values = (video, frame, split, labelled, picture_file, video_file)
        self.frames.append(dict(zip(FRAMES.types, values, strict=True)))

    def add_labels(self, video: str, frame: int, pairs: Sequence[Pair]) -> None:
        self.labels += [_label(video, frame, index, pair) for index, pair in enumerate(pairs)]

    def add_truth(self, video: str, frame: int, pairs: Sequence[Pair]) -> None:
        self.truth += [
            _label(video, frame, index, pair)
            | dict(zip(SUBJECT_BOX, pair.subject_box, strict=True))
            | dict(zip(OBJECT_BOX, pair.object_box, strict=True))
            for index, pair in enumerate(pairs)
        ]

    def exclude(
        self, reason: str, video: str, frame: int | None = None, label: str | None = None
    ) -> None:
        self.exclusions.append({"video": video, "frame": frame, "label": label, "reason": reason})

    def finish(self, vocabulary: Vocabulary) -> Reading:
        return Reading(
            vocabulary,
            FRAMES.from_rows(self.frames),
            WEAK_LABELS.from_rows(self.labels),
            TRUTH.from_rows(self.truth),
            EXCLUSIONS.from_rows(self.exclusions),
            self.annotated_sizes,
        )


def _label(video: str, frame: int, index: int, pair: Pair) -> dict[str, Any]:
    return {
        "video": video,
        "frame": frame,
        "label": index,
        "subject_class": pair.subject_class,
        "object_class": pair.object_class,
        "predicates": list(dict.fromkeys(pair.predicates)),
    }


def known_word(word: str, choices: Sequence[str]) -> str:
    """`word`, if the dataset has it. Raises what `parsing` reports."""
    if word not in choices:
        raise ValueError(f"'{word}' is unknown. {suggestion(str(word), choices)}")
    return word


@contextmanager
def parsing(source: Path | str, format_name: str) -> Iterator[None]:
    """Blame the file for a missing field or a value of the wrong kind."""
    try:
        yield
    except (OSError, LookupError, TypeError, ValueError, AttributeError) as error:
        cause = f"{error} is missing." if isinstance(error, KeyError) else error
        raise BoxlessError(f"{source} cannot be read as {format_name}: {cause}") from error
