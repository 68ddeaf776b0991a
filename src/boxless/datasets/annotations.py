"""A dataset as tables, with the weak labels apart from the truth."""

import hashlib
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pandas as pd

from boxless.datasets.reading import Reading
from boxless.datasets.registry import find_format, required_files
from boxless.errors import BoxlessError
from boxless.settings.datasets import AnnotationSettings
from boxless.tables import EXCLUSIONS, FRAME_KEY, FRAMES, LABEL_KEY, TRUTH, WEAK_LABELS, write_csv
from boxless.vocabulary import Vocabulary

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


def read_annotations(settings: AnnotationSettings) -> Annotations:
    for file in required_files(settings.format, settings.root, "root"):
        file.check()
    reader = import_module(f"boxless.datasets.{find_format(settings.format).reader}")
    reading: Reading = reader.read(settings.root)
    splits, dropped = _choose_videos(reading.frames, settings)

    frames = reading.frames.assign(split=reading.frames["video"].map(splits)).dropna(subset="split")
    frames["labelled"] &= frames["split"] == "train"
    truth_splits = reading.truth["video"].map(splits)
    vocabulary = reading.vocabulary
    if settings.subjects:
        vocabulary = vocabulary.model_copy(update={"max_subjects": settings.subjects})
    return Annotations(
        vocabulary,
        _sorted(frames, FRAME_KEY),
        _sorted(reading.labels.merge(frames.loc[frames["labelled"], FRAME_KEY]), LABEL_KEY),
        _sorted(reading.truth[truth_splits == "train"], LABEL_KEY),
        _sorted(reading.truth[truth_splits == "test"], LABEL_KEY),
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
        reasons = dict.fromkeys(test, "in the test split, which holdout leaves unseen")
        test = _held_out(train, settings.holdout)
        train -= test
    splits: dict[str, str] = {}
    for split, videos in zip(SPLITS, (sorted(train), sorted(test)), strict=True):
        kept = videos[: settings.limit]
        splits |= dict.fromkeys(kept, split)
        reasons |= dict.fromkeys(videos[len(kept) :], f"past the limit of {settings.limit} videos")
    return splits, EXCLUSIONS.from_rows({"video": v, "reason": why} for v, why in reasons.items())


def _held_out(videos: set[str], share: float) -> set[str]:
    """Chosen by name alone, so that no seed or order matters and a larger share only adds."""
    if len(videos) < 2:
        raise BoxlessError(f"holdout needs two training videos or more, and found {len(videos)}.")
    count = min(max(round(share * len(videos)), 1), len(videos) - 1)
    return set(sorted(videos, key=lambda name: hashlib.sha256(name.encode()).digest())[:count])


def _sorted(rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    return rows.sort_values(key, kind="stable", ignore_index=True)
