"""What `classes`, `holdout` and `limit` keep of any dataset. All that they drop is listed."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from boxless.core.errors import BoxlessError, some_of, suggestion
from boxless.core.text import plain
from boxless.data.format import AnnotationSettings
from boxless.data.reading import DIFFICULT, SPLITS, Reading
from boxless.storage.tables import FRAME_KEY


def of_classes(reading: Reading, wanted: Sequence[str]) -> Reading:
    """Only the labels whose object is of these classes, and the frames that still have one."""
    words, training = reading.words(), {f["video"] for f in reading.frames if f["labelled"]}
    spelling = {_spaced(name): name for name in words.object_classes}
    for name in wanted:
        if _spaced(name) not in spelling:
            hint = suggestion(name, words.object_classes)
            raise BoxlessError(f"The dataset has no class '{name}'. {hint}")
    chosen = sorted({spelling[_spaced(name)] for name in wanted})
    seen = (row for row in reading.labels if row["video"] in training)
    taught = {row["object_class"] for row in seen if DIFFICULT not in row["predicates"]}
    if absent := [name for name in chosen if name not in taught]:
        raise BoxlessError(
            f"No training image holds: {', '.join(absent)}. A class needs a positive image; "
            "take these out of the dataset's `classes`."
        )

    stated = {_key(row, "label"): row for row in (*reading.labels, *reading.truth)}
    left = {key[:2] for key, row in stated.items() if row["object_class"] in chosen}
    emptied = {key[:2] for key in stated} - left
    frames = [row for row in reading.frames if _key(row) not in emptied]
    videos = {
        f["video"] for f in frames if _key(f) in left and (f["labelled"] or f["split"] == "test")
    }
    for video in sorted({row["video"] for row in reading.frames} - videos):
        reading.exclude("it holds none of the chosen classes", video)
    for (video, frame, _), row in stated.items():
        if video in videos and row["object_class"] not in chosen:
            reading.exclude("not a chosen class", video, frame, row["object_class"])
    classes = [name for name in words.classes if name in {*chosen, *words.subject_classes}]
    roles = {"classes": tuple(classes), "object_classes": tuple(chosen)}
    return replace(
        reading,
        vocabulary=words.model_copy(update=roles),
        frames=[row for row in frames if row["video"] in videos],
        labels=[row for row in reading.labels if row["object_class"] in chosen],
        truth=[row for row in reading.truth if row["object_class"] in chosen],
    )


def chosen_splits(reading: Reading, settings: AnnotationSettings) -> dict[str, str]:
    """The split of each video that is kept."""
    listed = Counter(map(_key, reading.frames))
    train, test = ({f["video"] for f in reading.frames if f["split"] == s} for s in SPLITS)
    if twice := sorted(train & test | {key[0] for key, count in listed.items() if count > 1}):
        raise BoxlessError(
            f"{settings.root} lists these twice, or in both the train and test splits: "
            f"{some_of(twice)}."
        )

    def drop(videos: Iterable[str], reason: str) -> None:
        for video in sorted(videos):
            reading.exclude(reason, video)
            train.discard(video)
            test.discard(video)

    if settings.holdout:
        drop(test, "in the test split, which holdout leaves unseen")
        test |= _held_out(train, settings.holdout)
        train -= test
    drop(_unscorable(reading, test), "it is a test image, and one of its classes has no box")
    # Pictures are often listed class by class.
    order = None if settings.format.holds == "triplets" else _lottery
    for videos in (train, test) if settings.limit else ():
        drop(
            sorted(videos, key=order)[settings.limit :],
            f"past the limit of {settings.limit} a split",
        )
    return dict.fromkeys(train, "train") | dict.fromkeys(test, "test")


def _unscorable(reading: Reading, test: set[str]) -> set[str]:
    """Where an object has no box, AP would count a right detection as wrong."""
    named, boxed = (
        {
            (r["video"], r["object_class"])
            for r in rows
            if r["video"] in test and not r["subject_class"]
        }
        for rows in (reading.labels, reading.truth)
    )
    return {video for video, _ in named - boxed} if boxed else set()


def _held_out(videos: set[str], share: float) -> set[str]:
    """Chosen by name alone, so that no seed or order matters and a larger share only adds."""
    if len(videos) < 2:
        raise BoxlessError(f"holdout needs two training videos or pictures, not {len(videos)}.")
    count = min(max(round(share * len(videos)), 1), len(videos) - 1)
    return set(sorted(videos, key=_lottery)[:count])


def _lottery(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()


def _spaced(name: str) -> str:
    return plain(name.replace("_", " ").replace("-", " "))


def _key(row: Mapping[str, Any], *more: str) -> tuple[Any, ...]:
    return tuple(row[name] for name in (*FRAME_KEY, *more))
