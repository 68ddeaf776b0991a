"""These are the columns of every stored table. Boxes are corners in the picture's own pixels."""

import numpy as np
import pandas as pd
import pyarrow as pa

from boxless.core.boxes import BOXES, CORNERS, Flags, Floats
from boxless.storage.parquet import Table
from boxless.vocabulary import NO_OBJECT

FRAME_KEY = ["video", "frame"]
LABEL_KEY = [*FRAME_KEY, "label"]
BOX_KEY = [*FRAME_KEY, "detection"]
PAIR_KEY = [*FRAME_KEY, "subject", "object"]
TRIPLET_KEY = ["subject_class", "predicate", "object_class"]

_TEXT, _INT, _FLOAT = pa.string(), pa.int32(), pa.float32()
_NAMES, _SECONDS = pa.list_(_TEXT), pa.float64()

_FRAME = {"video": _TEXT, "frame": _INT}  # frames count from 1; a photograph is frame 1
_CLASSES = {"subject_class": _TEXT, "object_class": _TEXT}
_BOXES = dict.fromkeys(BOXES, _FLOAT)
_PAIR_KEY = {**_FRAME, "subject": _INT, "object": _INT}  # two values of DETECTIONS' `detection`
_PAIR = {
    **_PAIR_KEY,
    **_CLASSES,
    "subject_confidence": _FLOAT,
    "object_confidence": _FLOAT,
    **_BOXES,
}
_TRIPLET = {"subject_class": _TEXT, "predicate": _TEXT, "object_class": _TEXT}

NO_STRETCH = -1  # of a frame that is listed only for a rejection, and that no label reaches
FRAMES = Table(
    "frames",
    {
        **_FRAME,
        "split": _TEXT,  # train or test
        "labelled": pa.bool_(),  # the frame has weak labels; training frames only
        "picture_file": _TEXT,  # under the dataset's root; used if it exists; may be null
        "video_file": _TEXT,  # under the dataset's root; decoded otherwise; may be null
        # The part of its video between starts and ends of spans, which no label leaves. It is 0
        # in a video without spans, and null in a table from before there were any.
        "stretch": _INT,
        # Both are in seconds, and null unless the video is fully labelled with spans. Such a test
        # video is listed evenly from end to end, and its TRUE_SPANS, if any, are all that it shows.
        "time": _SECONDS,
        "duration": _SECONDS,  # of the whole video
        "outside_spans": pa.bool_(),  # no label holds, so it teaches "not happening"; may be null
    },
)

# One row for each related subject and object, numbered within the frame by `label`. A label
# with no subject is an object alone.
WEAK_LABELS = Table("weak_labels", {**_FRAME, "label": _INT, **_CLASSES, "predicates": _NAMES})

TRUTH = Table("truth", {**WEAK_LABELS.types, **_BOXES})

# When each triplet holds in the test videos: from `start`, and up to `end`. Spans may overlap.
TRUE_SPANS = Table("true_spans", {"video": _TEXT, **_TRIPLET, "start": _SECONDS, "end": _SECONDS})

# The triplets that the user says hold for no pair of a listed training frame.
REJECTIONS = Table("rejections", {**_FRAME, **_TRIPLET})

# All that is said of the triplets that a video has a rejection of, from a `first` frame to a
# `last`. `rate` is the video's frames a second. It is not stored.
ANSWERS = Table(
    "answers",
    {
        "video": _TEXT,
        **_TRIPLET,
        "rejected": pa.bool_(),
        "first": _INT,
        "last": _INT,
        "rate": _FLOAT,
    },
)

# A null `label` drops the whole frame, or the whole video if `frame` is null too.
EXCLUSIONS = Table("exclusions", {**_FRAME, "label": _TEXT, "reason": _TEXT})

# `path` starts at the working directory, unless it is absolute. So does `source`, the video that
# the picture was decoded from, which is null for one that is used where it lies. `digest` is of
# the picture's file, and null in format 1. `shot` counts the video's cuts before the frame, and is
# null if the frame was not decoded; `data.media.cuts.shots_of` reads it.
PICTURES = Table(
    "pictures", {**_FRAME, "path": _TEXT, "source": _TEXT, "digest": _TEXT, "shot": _INT}
)

DETECTIONS = Table(
    "detections",
    {
        **_FRAME,
        "detection": _INT,  # within the frame, the most confident first
        "class_name": _TEXT,
        "detector_label": _TEXT,
        "confidence": _FLOAT,
        **dict.fromkeys(CORNERS, _FLOAT),
    },
)

PAIRS = Table("pairs", {**_PAIR, "width": _INT, "height": _INT})

# One row for each weak label and each pair of its classes. A matcher that scores whole pairs, or
# objects alone, leaves the subject's two columns null; matching by class leaves all four null.
EVIDENCE = Table(
    "evidence",
    {
        **_PAIR_KEY,
        "label": _INT,
        "reliability": _FLOAT,
        "score": _FLOAT,
        "subject_reliability": _FLOAT,
        "subject_score": _FLOAT,
    },
)

POSITIVE, NEGATIVE, IGNORED = "P+", "P-", "ignored"
PARTITION = Table(
    "partition",
    {
        **PAIRS.types,
        "partition": _TEXT,  # POSITIVE, NEGATIVE or IGNORED
        "predicates": _NAMES,  # empty outside P+
        "reason": _TEXT,
        "candidate": pa.bool_(),  # some label of the frame has this pair's classes
        "labels": pa.list_(_INT),  # the weak labels that took this pair
    },
)

# What became of each weak label.
DECISIONS = Table("decisions", {**WEAK_LABELS.types, "reason": _TEXT, "matches": _INT})

TRAINING_PAIRS = Table(
    "training_pairs",
    {
        **_PAIR_KEY,
        "positive": pa.bool_(),
        "predicates": _NAMES,
        "offset": _INT,  # in listed frames from the labelled one; negative before it
        "trust": _FLOAT,  # the weight of `positive` against the teacher's affinity
        "position": _INT,  # of the frame in its clip, from 0; a frame without pairs counts
        # Predicates that the user said do not hold, or null. On a frame of which no more is
        # known, no pair is `positive`, and `trust` and `offset` are 0.
        "rejected": _NAMES,
    },
)

PREDICTIONS = Table(
    "predictions",
    {
        **_PAIR,
        "affinity": _FLOAT,  # null without PALS
        "probabilities": pa.list_(_FLOAT),  # in the order of Vocabulary.predicates
    },
)

# The events on the test videos with spans, in seconds. `matched` says that one took a true span.
FOUND_EVENTS = Table(
    "found_events", {**TRUE_SPANS.types, "score": pa.float64(), "matched": pa.bool_()}
)

# Each seed has a row for each headline figure, from which its differences get their intervals.
RESAMPLES = Table(
    "resamples",
    {
        "figure": _TEXT,
        "affinity": pa.bool_(),  # true in the second of the two rows that a recall may have
        "value": pa.float64(),
        "resampled": pa.list_(_FLOAT),  # on each draw of the videos
        "videos": _INT,  # those that count in the figure
        "effective_videos": _FLOAT,  # as many videos of equal weight would tell as much
    },
)


def is_alone(rows: pd.DataFrame) -> Flags:
    """It says whether each pair or label is of a subject alone."""
    return (rows["object_class"] == NO_OBJECT).to_numpy(bool)


def pair_confidences(pairs: pd.DataFrame) -> Floats:
    """Each pair gets the product of its boxes' confidences. A subject alone counts once."""
    subject, object_ = pairs[["subject_confidence", "object_confidence"]].to_numpy(np.float64).T
    return subject * np.where(is_alone(pairs), 1, object_)


def object_box_classes(pairs: pd.DataFrame) -> "pd.Series[str]":
    """Each pair gets the class of its second box, which for a subject alone is the subject's."""
    return pairs["object_class"].mask(is_alone(pairs), pairs["subject_class"])


def on_frames(rows: pd.DataFrame, frames: pd.DataFrame) -> pd.DataFrame:
    """The `rows` whose frame occurs in `frames` are kept, in their order."""
    return rows.merge(frames[FRAME_KEY].drop_duplicates(), on=FRAME_KEY)


def off_frames(rows: pd.DataFrame, frames: pd.DataFrame) -> pd.DataFrame:
    """The `rows` whose frame does not occur in `frames` are kept, in their order."""
    return rows.reset_index(drop=True)[~among(rows, frames, FRAME_KEY)]


def among(rows: pd.DataFrame, others: pd.DataFrame, key: list[str]) -> Flags:
    """It says whether each row's `key` occurs in `others`."""
    found = rows[key].merge(others[key].drop_duplicates(), how="left", on=key, indicator=True)
    return (found["_merge"] == "both").to_numpy()


def frame_positions(rows: pd.DataFrame) -> "pd.Series[int]":
    """Each row's frame is counted from 0 among the frames of its video that `rows` hold."""
    return rows.groupby("video")["frame"].rank(method="dense").astype("int32") - 1
