"""A dataset becomes tables here, with the weak labels apart from the truth."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from boxless.core.errors import BoxlessError, listing
from boxless.core.progress import tracked
from boxless.data.choosing import chosen_splits, keep_classes
from boxless.data.fitting import fitted_boxes, fitted_mask, measured_shapes
from boxless.data.format import AnnotationSettings
from boxless.data.media.copies import without_copies
from boxless.data.media.extraction import SKIP_ADVICE
from boxless.data.reading import SPLITS, Mask, Reading
from boxless.data.timeline import list_whole_videos
from boxless.storage.csv_files import write_csv
from boxless.storage.digests import file_digest
from boxless.storage.image_arrays import write_image_arrays
from boxless.tables import (
    EXCLUSIONS,
    FRAME_KEY,
    FRAMES,
    LABEL_KEY,
    REJECTIONS,
    TRUE_SPANS,
    TRUTH,
    WEAK_LABELS,
    on_frames,
)
from boxless.vocabulary import Vocabulary


@dataclass(frozen=True)
class Annotations:
    """Rows are in the order of video, frame and label."""

    vocabulary: Vocabulary
    frames: pd.DataFrame  # FRAMES
    weak_labels: pd.DataFrame  # WEAK_LABELS, of the labelled frames
    truth_train: pd.DataFrame  # TRUTH, of all training frames
    truth_test: pd.DataFrame  # TRUTH
    exclusions: pd.DataFrame  # EXCLUSIONS
    masks: dict[str, Mask]  # [MASK_SIDE, MASK_SIDE] by picture, of a source
    true_spans: pd.DataFrame  # TRUE_SPANS
    rejections: pd.DataFrame  # REJECTIONS
    seconds_outside_spans: float  # of the training videos, which teach "not happening"

    @property
    def summary(self) -> pd.DataFrame:
        """The result has the `videos` and `frames` that each `split` keeps."""
        videos = [self.frames["video"][self.frames["split"] == split] for split in SPLITS]
        counts = {"videos": [v.nunique() for v in videos], "frames": [len(v) for v in videos]}
        return pd.DataFrame({"split": SPLITS, **counts})


def read_annotations(
    settings: AnnotationSettings,
    most_measured: int | None = None,
    digest: Callable[[str], str] = file_digest,
) -> Annotations:
    """True boxes are fitted to their videos, or to the first `most_measured` for a quick look."""
    for file in settings.format.required_files(settings.root, "root"):
        file.check()
    reading = settings.format.read_corrected(settings.root, settings.correction_files)
    absent = {name: f"it has no annotation, {what}" for name, what in reading.unannotated.items()}
    _leave_out(reading, absent, settings)
    if settings.classes:
        keep_classes(reading, settings.classes)
    vocabulary, splits = reading.words(), chosen_splits(reading, settings)
    if settings.subjects:
        vocabulary = vocabulary.model_copy(update={"max_subjects": settings.subjects})

    frames = reading.frames.table
    frames = frames.assign(split=frames["video"].map(splits).astype("str")).dropna(subset="split")
    frames = without_copies(frames, settings.root, reading, digest)
    measured = frames.drop_duplicates("video")
    if not reading.masks:
        boxed = measured["video"].isin(reading.truth.table["video"].unique())
        measured = measured[boxed][:most_measured]
    shapes, masks, faults = measured_shapes(measured, settings.root, reading.shapes), {}, {}
    files, things = frames.set_index("video")["picture_file"], vocabulary.object_classes
    for name in tracked(sorted(reading.masks.keys() & shapes), "masks", "image"):
        try:
            stored = reading.masks[name]()
            masks[name], objects = fitted_mask(stored, files[name], shapes[name], things)
            reading.add_objects(name, objects)
        except BoxlessError as error:
            faults[name] = str(error)
    _leave_out(reading, faults, settings)

    frames = frames[~frames["video"].isin(faults)]
    frames["labelled"] &= frames["split"] == "train"
    timeline = list_whole_videos(frames, reading, partly_labelled=settings.partly_labelled)
    frames = timeline.frames
    truth = on_frames(reading.truth.table, frames)
    truth = fitted_boxes(truth, reading.annotated_sizes, shapes)
    truth_splits = truth["video"].map(splits)
    return Annotations(
        vocabulary,
        _sorted(frames, FRAME_KEY),
        _sorted(on_frames(reading.labels.table, frames[frames["labelled"]]), LABEL_KEY),
        _sorted(truth[truth_splits == "train"], LABEL_KEY),
        _sorted(truth[truth_splits == "test"], LABEL_KEY),
        _sorted(reading.exclusions.table, FRAME_KEY),
        masks,
        _sorted(timeline.true_spans, ["video", "start"]),
        timeline.rejections,
        timeline.seconds_outside_spans,
    )


def write_annotations(annotations: Annotations, folder: Path) -> None:
    annotations.vocabulary.write(folder / "vocabulary.json")
    FRAMES.write(annotations.frames, folder / "frames.parquet")
    WEAK_LABELS.write(annotations.weak_labels, folder / "weak_labels.parquet")
    TRUTH.write(annotations.truth_train, folder / "truth_train.parquet")
    TRUTH.write(annotations.truth_test, folder / "truth_test.parquet")
    TRUE_SPANS.write(annotations.true_spans, folder / "true_spans.parquet")
    REJECTIONS.write(annotations.rejections, folder / "rejections.parquet")
    EXCLUSIONS.write(annotations.exclusions, folder / "exclusions.parquet")
    write_csv(annotations.summary, folder / "summary.csv")


def write_masks(annotations: Annotations, folder: Path) -> None:
    masks = annotations.masks
    write_image_arrays(list(masks), ({"mask": mask} for mask in masks.values()), folder)


def _leave_out(reading: Reading, faults: Mapping[str, str], settings: AnnotationSettings) -> None:
    if faults and not settings.skip_unreadable:
        named = [f"{video}: {fault}" for video, fault in faults.items()]
        raise BoxlessError(f"{listing('Pictures that cannot be used', named)}\n  {SKIP_ADVICE}")
    for video, fault in faults.items():
        reading.exclude(fault, video)
    frames = reading.frames.table
    reading.frames.replace(frames[~frames["video"].isin(faults)])


def _sorted(rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    return rows.sort_values(key, kind="stable", ignore_index=True)
