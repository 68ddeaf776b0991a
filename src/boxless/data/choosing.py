"""`classes`, `holdout` and `limit` choose a part of any dataset. All that they drop is listed."""

import hashlib
from collections.abc import Iterable, Sequence

import pandas as pd

from boxless.core.errors import BoxlessError, some_of, suggestion
from boxless.core.text import word_finder
from boxless.data.format import AnnotationSettings
from boxless.data.reading import DIFFICULT, SPLITS, Reading
from boxless.tables import FRAME_KEY, LABEL_KEY, off_frames, on_frames
from boxless.vocabulary import NO_OBJECT


def keep_classes(reading: Reading, wanted: Sequence[str]) -> None:
    """Only the labels whose object is of these classes stay, and the frames that still have one."""
    words, frames = reading.words(), reading.frames.table
    labels, truth = reading.labels.table, reading.truth.table
    meant = word_finder(words.object_classes)
    for name in wanted:
        if not meant(name):
            hint = suggestion(name, words.object_classes)
            raise BoxlessError(f"The dataset has no class '{name}'. {hint}")
    chosen = sorted({meant(name)[-1] for name in wanted})
    seen = labels[labels["video"].isin(_videos(frames[frames["labelled"]]))]
    is_plain = [DIFFICULT not in names.tolist() for names in seen["predicates"]]
    taught = set(seen.loc[is_plain, "object_class"].unique())
    absent = [name for name in chosen if name not in taught]
    if absent and (frames["split"] == "train").any():
        raise BoxlessError(
            f"No training image holds: {', '.join(absent)}. A class needs a positive image; "
            "take these out of the dataset's `classes`."
        )

    stated = pd.concat([rows[[*LABEL_KEY, "object_class"]] for rows in (labels, truth)])
    stated = stated.groupby(LABEL_KEY, sort=False, as_index=False).last()
    is_chosen = stated["object_class"].isin(chosen)
    left, others = stated[is_chosen], stated[~is_chosen]
    answers = reading.answers.table[reading.answers.table["object_class"].isin(chosen)]
    videos = _videos(on_frames(frames[frames["labelled"] | (frames["split"] == "test")], left))
    videos |= _videos(answers)
    for video in sorted(_videos(frames) - videos):
        reading.exclude("it holds none of the chosen classes", video)
    lost = others[others["video"].isin(videos)]
    reading.exclusions.add_table(
        lost.assign(
            label=lost["object_class"].replace(NO_OBJECT, "no object"), reason="not a chosen class"
        )
    )
    classes = [name for name in words.classes if name in {*chosen, *words.subject_classes}]
    triplets = tuple(triplet for triplet in words.triplets if triplet[2] in chosen)
    roles = {"classes": tuple(classes), "object_classes": tuple(chosen), "triplets": triplets}
    reading.vocabulary = words.model_copy(update=roles)
    reading.frames.replace(
        off_frames(frames[frames["video"].isin(videos)], off_frames(others, left))
    )
    reading.labels.replace(labels[labels["object_class"].isin(chosen)])
    reading.truth.replace(truth[truth["object_class"].isin(chosen)])
    reading.answers.replace(answers)
    reading.spans.replace(reading.spans.table[reading.spans.table["object_class"].isin(chosen)])


def chosen_splits(reading: Reading, settings: AnnotationSettings) -> dict[str, str]:
    """The result has the split of each video that is kept."""
    frames = reading.frames.table
    train, test = (_videos(frames[frames["split"] == split]) for split in SPLITS)
    if twice := sorted(train & test | _videos(frames[frames.duplicated(FRAME_KEY)])):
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
        rows.loc[
            rows["video"].isin(test) & (rows["subject_class"].fillna("") == ""),
            ["video", "object_class"],
        ]
        for rows in (reading.labels.table, reading.truth.table)
    )
    found = named.merge(boxed.drop_duplicates(), how="left", indicator=True)
    return _videos(found[found["_merge"] == "left_only"]) if len(boxed) else set()


def _held_out(videos: set[str], share: float) -> set[str]:
    """Names alone decide, so that no seed or order matters and a larger share only adds."""
    if len(videos) < 2:
        raise BoxlessError(f"holdout needs two training videos or pictures, not {len(videos)}.")
    count = min(max(round(share * len(videos)), 1), len(videos) - 1)
    return set(sorted(videos, key=_lottery)[:count])


def _lottery(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()


def _videos(rows: pd.DataFrame) -> set[str]:
    return set(rows["video"].unique().tolist())
