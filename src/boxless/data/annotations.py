"""A dataset as tables, with the weak labels apart from the truth."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.data.box_sizes import fitted_to_pictures, measured_sizes
from boxless.data.choosing import UNSEEN, chosen_classes, held_out
from boxless.data.reading import Reading
from boxless.data.registry import find_format, required_files
from boxless.data.settings import AnnotationSettings
from boxless.data.vocabulary import Vocabulary
from boxless.storage.csv_files import write_csv
from boxless.storage.tables import (
    EXCLUSIONS,
    FRAME_KEY,
    FRAMES,
    LABEL_KEY,
    TRUTH,
    WEAK_LABELS,
    off_frames,
    on_frames,
)

SPLITS = ("train", "test")


@dataclass(frozen=True)
class Annotations:
    """Rows are in the order of video, frame and label."""

    vocabulary: Vocabulary
    frames: pd.DataFrame  # FRAMES
    weak_labels: pd.DataFrame  # WEAK_LABELS, of the labelled frames
    truth_train: pd.DataFrame  # TRUTH, of all training frames
    truth_test: pd.DataFrame  # TRUTH
    exclusions: pd.DataFrame  # EXCLUSIONS

    @property
    def summary(self) -> pd.DataFrame:
        """The `videos` and `frames` that each `split` keeps."""
        videos = [self.frames["video"][self.frames["split"] == split] for split in SPLITS]
        counts = {"videos": [v.nunique() for v in videos], "frames": [len(v) for v in videos]}
        return pd.DataFrame({"split": SPLITS, **counts})


def read_annotations(settings: AnnotationSettings, most_measured: int | None = None) -> Annotations:
    """True boxes are fitted to their videos, or to the first `most_measured` for a quick look."""
    for file in required_files(settings.format, settings.root, "root"):
        file.check()
    reader = import_module(f"boxless.data.formats.{find_format(settings.format).reader}")
    reading: Reading = reader.read(settings.root)
    if settings.classes:
        reading = _of_classes(reading, settings.classes)
    splits, dropped = _choose_videos(reading.frames, settings)

    frames = reading.frames.assign(split=reading.frames["video"].map(splits)).dropna(subset="split")
    frames["labelled"] &= frames["split"] == "train"
    truth = on_frames(reading.truth, frames)
    boxed = on_frames(frames, truth).drop_duplicates("video")[:most_measured]
    truth = fitted_to_pictures(truth, reading.annotated_sizes, measured_sizes(boxed, settings.root))
    truth_splits = truth["video"].map(splits)
    vocabulary = reading.vocabulary
    if settings.subjects:
        vocabulary = vocabulary.model_copy(update={"max_subjects": settings.subjects})
    return Annotations(
        vocabulary,
        _sorted(frames, FRAME_KEY),
        _sorted(reading.labels.merge(frames.loc[frames["labelled"], FRAME_KEY]), LABEL_KEY),
        _sorted(truth[truth_splits == "train"], LABEL_KEY),
        _sorted(truth[truth_splits == "test"], LABEL_KEY),
        _sorted(EXCLUSIONS.concat([reading.exclusions, dropped]), FRAME_KEY),
    )


def write_annotations(annotations: Annotations, folder: Path) -> None:
    annotations.vocabulary.write(folder / "vocabulary.json")
    FRAMES.write(annotations.frames, folder / "frames.parquet")
    WEAK_LABELS.write(annotations.weak_labels, folder / "weak_labels.parquet")
    TRUTH.write(annotations.truth_train, folder / "truth_train.parquet")
    TRUTH.write(annotations.truth_test, folder / "truth_test.parquet")
    EXCLUSIONS.write(annotations.exclusions, folder / "exclusions.parquet")
    write_csv(annotations.summary, folder / "summary.csv")


def _choose_videos(
    frames: pd.DataFrame, settings: AnnotationSettings
) -> tuple[dict[str, str], pd.DataFrame]:
    """The split of each video that `holdout` and then `limit` keep, and EXCLUSIONS of the rest."""
    train, test = (set(frames["video"][frames["split"] == split].unique()) for split in SPLITS)
    if both := train & test:
        raise BoxlessError(f"{min(both)} of {settings.root} is in both the train and test splits.")
    reasons: dict[str, str] = {}
    if settings.holdout:
        reasons = dict.fromkeys(test, UNSEEN)
        test = held_out(train, settings.holdout)
        train -= test
    splits: dict[str, str] = {}
    for split, videos in zip(SPLITS, (sorted(train), sorted(test)), strict=True):
        kept = videos[: settings.limit]
        splits |= dict.fromkeys(kept, split)
        reasons |= dict.fromkeys(videos[len(kept) :], f"past the limit of {settings.limit} videos")
    return splits, EXCLUSIONS.from_rows({"video": v, "reason": why} for v, why in reasons.items())


def _of_classes(reading: Reading, wanted: list[str]) -> Reading:
    """Only the labels whose object is of these classes, and the frames that still have one."""
    words, labels, truth = reading.vocabulary, reading.labels, reading.truth
    training = on_frames(labels, reading.frames[reading.frames["labelled"]])
    chosen = chosen_classes(wanted, words.object_classes, set(training["object_class"]))
    kept = [name for name in words.classes if name in {*chosen, *words.subject_classes}]
    words = words.model_copy(update={"classes": tuple(kept), "object_classes": tuple(chosen)})

    stated = pd.concat([labels, truth]).drop_duplicates(LABEL_KEY)
    other = ~stated["object_class"].isin(chosen)
    labels, truth = (rows[rows["object_class"].isin(chosen)] for rows in (labels, truth))
    frames = off_frames(reading.frames, off_frames(stated[other], stated[~other]))
    untaught = (frames["split"] == "train") & ~frames["video"].isin(labels["video"])
    dropped = [
        stated[other].assign(label=stated["object_class"][other], reason="not a chosen class"),
        frames[untaught].assign(label=None, reason="its video has no label of a chosen class"),
    ]
    exclusions = EXCLUSIONS.concat([reading.exclusions, *dropped])
    return Reading(words, frames[~untaught], labels, truth, exclusions, reading.annotated_sizes)


def _sorted(rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    return rows.sort_values(key, kind="stable", ignore_index=True)
