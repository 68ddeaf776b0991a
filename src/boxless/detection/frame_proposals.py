"""A frame's proposals as plain arrays, and their way into the tables and back."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from boxless.core.boxes import CORNERS, ROLES, Floats
from boxless.storage.arrays import Float16Array
from boxless.storage.named_rows import NamedRows
from boxless.tables import DETECTIONS, FRAME_KEY, PAIRS
from boxless.vocabulary import NO_OBJECT, Vocabulary

NO_FEATURES = np.empty((0, 0), np.float16)


class FrameProposals(NamedTuple):
    """A frame has N detections, the most confident first, and P pairs of them."""

    video: str
    frame: int
    width: int
    height: int
    classes: list[str]  # [N]
    labels: list[str]  # [N], the detector's own
    confidences: Floats  # [N]
    boxes_xyxy: Floats  # [N, 4] in pixels
    subjects: NDArray[np.intp]  # [P] positions among the N
    objects: NDArray[np.intp]  # [P]
    features: Float16Array = NO_FEATURES  # [N, F], once the boxes are described
    union: Float16Array | None = None  # [P, C, grid, grid]


def candidate_pairs(
    classes: Sequence[str], vocabulary: Vocabulary
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return subjects [P] and objects [P] as positions in `classes`, the most confident first.

    A subject that may act with no object is also paired with itself.
    """
    roles = vocabulary.subject_classes, vocabulary.object_classes, vocabulary.lone_subjects
    is_subject, is_object, acts_alone = (
        np.array([name in role for name in classes], bool) for role in roles
    )
    subjects = np.flatnonzero(is_subject)[: vocabulary.max_subjects]
    is_itself = subjects[:, None] == np.arange(len(classes))
    rows, objects = np.nonzero(np.where(is_itself, acts_alone, is_object))
    return subjects[rows], objects


class TabulatedFrames:
    """This gives back the frames of DETECTIONS and PAIRS, each by its name VIDEO/FRAME.

    A frame's detections must be in their order. Only pairs record a picture's size, so a frame
    without any has a size of 0.
    """

    def __init__(
        self,
        detections: pd.DataFrame,
        pairs: pd.DataFrame,
        features: Float16Array | None = None,
        union: Float16Array | None = None,
    ) -> None:
        self.detections, self.pairs = NamedRows(detections, FRAME_KEY), NamedRows(pairs, FRAME_KEY)
        self._words = detections[["class_name", "detector_label"]].to_numpy()
        self._confidences = detections["confidence"].to_numpy(np.float32)
        self._boxes = detections[list(CORNERS)].to_numpy(np.float32)
        self._ends = pairs[list(ROLES)].to_numpy(np.intp)
        self._sizes = pairs.reindex(columns=["width", "height"], fill_value=0).to_numpy()
        self._features, self._union = features, union

    def __getitem__(self, name: str) -> FrameProposals:
        video, _, frame = name.rpartition("/")
        rows, pairs = self.detections.places([name]), self.pairs.places([name])
        width, height = next(iter(self._sizes[pairs][:1].tolist()), (0, 0))
        classes, labels = self._words[rows].T.tolist()
        subjects, objects = self._ends[pairs].T
        boxes = classes, labels, self._confidences[rows], self._boxes[rows], subjects, objects
        features = NO_FEATURES if self._features is None else self._features[rows]
        union = None if self._union is None else self._union[pairs]
        return FrameProposals(video, int(frame), width, height, *boxes, features, union)


def boxes_by_frame(detections: pd.DataFrame, pairs: pd.DataFrame) -> dict[str, FrameProposals]:
    """Return each frame that has a pair, by VIDEO/FRAME and without features."""
    frames = TabulatedFrames(detections, pairs)
    return {name: frames[name] for name in frames.pairs.rows}


def tabulate(frames: Sequence[FrameProposals]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the DETECTIONS and the PAIRS of one or more frames."""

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
    is_itself = pairs["subject"] == pairs["object"]
    pairs["object_class"] = pc.if_else(is_itself, NO_OBJECT, pairs["object_class"])
    return (
        pa.table(detections, DETECTIONS.schema).to_pandas(),
        pa.table(pairs, PAIRS.schema).to_pandas(),
    )
