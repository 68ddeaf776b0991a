"""A frame's proposals as plain arrays, and the tables of many frames at once."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from boxless.core.boxes import CORNERS, ROLES, Floats
from boxless.detection.shard import Proposals
from boxless.storage.arrays import Float16Array
from boxless.storage.named_rows import NamedRows
from boxless.tables import DETECTIONS, FRAME_KEY, PAIRS
from boxless.vocabulary import Vocabulary

BYTES_AT_ONCE = 2**26  # of features; a long video of crowds would not fit in memory


class FrameBoxes(NamedTuple):
    """N detections, the most confident first, and their P pairs."""

    classes: list[str]  # [N]
    labels: list[str]  # [N], the detector's own
    confidences: Floats  # [N]
    boxes_xyxy: Floats  # [N, 4] in pixels
    subjects: NDArray[np.intp]  # [P] positions among the N
    objects: NDArray[np.intp]  # [P]


class FrameProposals(NamedTuple):
    """FrameBoxes, with their frame and their features."""

    video: str
    frame: int
    width: int
    height: int
    classes: list[str]
    labels: list[str]
    confidences: Floats
    boxes_xyxy: Floats
    subjects: NDArray[np.intp]
    objects: NDArray[np.intp]
    features: Float16Array  # [N, F]
    union: Float16Array | None  # [P, C, grid, grid]


def candidate_pairs(
    classes: Sequence[str], vocabulary: Vocabulary
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Subjects [P] and objects [P], as positions in a frame's `classes`, most confident first."""
    subjects = np.flatnonzero([name in vocabulary.subject_classes for name in classes])
    objects = np.flatnonzero([name in vocabulary.object_classes for name in classes])
    rows, columns = np.nonzero(subjects[: vocabulary.max_subjects, None] != objects)
    return subjects[rows], objects[columns]


def boxes_by_frame(detections: pd.DataFrame, pairs: pd.DataFrame) -> dict[str, FrameBoxes]:
    """Of each frame that has a pair, by VIDEO/FRAME. Its detections must be in their order."""
    rows_of = NamedRows(detections, FRAME_KEY).rows
    classes, labels = (detections[name].to_numpy() for name in ("class_name", "detector_label"))
    confidences = detections["confidence"].to_numpy(np.float32)
    boxes, ends = detections[list(CORNERS)].to_numpy(np.float32), pairs[list(ROLES)].to_numpy()
    return {
        name: FrameBoxes(
            classes[rows := rows_of[name]].tolist(),
            labels[rows].tolist(),
            confidences[rows],
            boxes[rows],
            *ends[own].T.astype(np.intp),
        )
        for name, own in NamedRows(pairs, FRAME_KEY).rows.items()
    }


def tabulate(frames: Sequence[FrameProposals]) -> Proposals:
    """One or more frames, end to end. A table costs milliseconds, however few its rows."""

    def each(field: str) -> list[Any]:
        return [getattr(frame, field) for frame in frames]

    def joined(field: str) -> NDArray[Any]:
        return np.concatenate(each(field))

    def names(field: str) -> Any:
        return pa.array([name for own in each(field) for name in own], pa.string())

    counts = [len(frame.classes) for frame in frames]
    firsts = np.cumsum([0, *counts])
    owners = np.repeat(np.arange(len(frames)), counts)
    pair_owners = np.repeat(np.arange(len(frames)), [len(frame.subjects) for frame in frames])
    classes = names("classes")
    measures = dict(zip(CORNERS, joined("boxes_xyxy").T, strict=True))
    measures["confidence"] = joined("confidences")

    detections = {field: pa.array(each(field)).take(owners) for field in ("video", "frame")}
    detections["detection"] = np.arange(len(owners)) - firsts[owners]
    detections |= {"class_name": classes, "detector_label": names("labels"), **measures}
    pairs = {
        field: pa.array(each(field)).take(pair_owners)
        for field in ("video", "frame", "width", "height")
    }
    for role in ("subject", "object"):
        pairs[role] = joined(f"{role}s")
        rows = firsts[pair_owners] + pairs[role]
        pairs[f"{role}_class"] = classes.take(rows)
        pairs |= {f"{role}_{name}": values[rows] for name, values in measures.items()}
    return Proposals(
        detections=pa.table(detections, DETECTIONS.schema).to_pandas(),
        pairs=pa.table(pairs, PAIRS.schema).to_pandas(),
        features=joined("features"),
        union=None if frames[0].union is None else joined("union"),
    )


def tabulate_video(frames: Iterable[FrameProposals]) -> Iterator[Proposals]:
    """In one piece, unless its features pass BYTES_AT_ONCE."""
    held, size = [], 0
    for frame in frames:
        held.append(frame)
        size += frame.features.nbytes + (0 if frame.union is None else frame.union.nbytes)
        if size > BYTES_AT_ONCE:
            yield tabulate(held)
            held, size = [], 0
    if held:
        yield tabulate(held)
