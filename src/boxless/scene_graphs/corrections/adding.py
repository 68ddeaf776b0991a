"""The boxes and pairs that corrections call right, and that a detector did not propose."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boxless.core.boxes import BOXES, CORNERS, ROLES, Floats, iou
from boxless.data.media.extraction import on_disk
from boxless.data.media.pictures import picture_shape
from boxless.detection.frame_proposals import FrameProposals, TabulatedFrames
from boxless.grounding.candidates import CLASS_KEY
from boxless.metrics.matching import MIN_IOU
from boxless.scene_graphs.corrections.applying import SAME_PAIR_IOU, best_fits
from boxless.storage.named_rows import name_of
from boxless.tables import FRAME_KEY, PAIR_KEY, among, on_frames
from boxless.vocabulary import NO_OBJECT, Vocabulary

DETECTOR_LABEL = "correction"


def unproposed(
    corrections: pd.DataFrame,
    pairs: pd.DataFrame,
    weak_labels: pd.DataFrame,
    vocabulary: Vocabulary,
) -> pd.DataFrame:
    """Select the right CORRECTIONS that fit none of the `pairs`, or only one that is called wrong.

    Each gains `same_iou`, the overlap from which a detection stands for one of its boxes.
    """
    rows = corrections[~corrections.review & among(corrections, weak_labels, CLASS_KEY)]
    rows = rows.drop_duplicates([*CLASS_KEY, "predicates", *BOXES], keep="last", ignore_index=True)
    rows = rows.join(best_fits(rows, pairs, vocabulary))
    wrong_fits = rows.assign(iou=rows.iou.where(rows.verdict == "wrong")).groupby(PAIR_KEY).iou
    mends = (rows.iou < wrong_fits.transform("max")) & (rows.iou < SAME_PAIR_IOU)
    rows = rows.assign(same_iou=np.where(mends, SAME_PAIR_IOU, MIN_IOU))
    return rows[(rows.verdict == "right") & (rows.iou.isna() | mends)]


def added_pairs(
    rows: pd.DataFrame, detections: pd.DataFrame, pairs: pd.DataFrame, pictures: pd.DataFrame
) -> dict[str, FrameProposals]:
    """Give the frames of the `unproposed` rows, by VIDEO/FRAME, with the new pairs alone.

    New boxes are numbered on from the frame's detections. A row is left out if its frame has no
    picture, or if most of a box lies outside it.
    """
    proposed = TabulatedFrames(detections, pairs.head(0))
    added: dict[str, FrameProposals] = {}
    known = set(pairs[PAIR_KEY].itertuples(index=False, name=None))
    row: Any
    for row in rows.merge(on_disk(on_frames(pictures, rows)), on=FRAME_KEY).itertuples():
        width, height, _ = picture_shape(Path(row.path))
        typed = np.array([[getattr(row, f"{role}_{c}") for c in CORNERS] for role in ROLES])
        boxes = typed.clip(0, [width, height] * 2).astype(np.float32)
        if iou(typed, boxes, inclusive=False).min() < MIN_IOU:
            continue
        name = name_of(row.video, row.frame)
        frame = added.get(name) or proposed[name]
        frame, subject = _with_box(frame, row.subject_class, boxes[0], row.same_iou)
        object_ = subject
        if row.object_class != NO_OBJECT:
            frame, object_ = _with_box(frame, row.object_class, boxes[1], row.same_iou, but=subject)
        if (key := (row.video, row.frame, subject, object_)) not in known:
            known.add(key)
            added[name] = frame._replace(
                subjects=np.append(frame.subjects, subject),
                objects=np.append(frame.objects, object_),
            )
    return added


def _with_box(
    frame: FrameProposals, class_name: str, xyxy: Floats, same_iou: float, but: int | None = None
) -> tuple[FrameProposals, int]:
    """Find the number of the frame's box that lies on `xyxy` [4], and add one if none does."""
    usable = [name == class_name and n != but for n, name in enumerate(frame.classes)]
    overlaps = np.where(usable, iou(frame.boxes_xyxy, xyxy, inclusive=True), 0)
    if overlaps.max(initial=0) >= same_iou:
        return frame, int(overlaps.argmax())
    longer = frame._replace(
        classes=[*frame.classes, class_name],
        labels=[*frame.labels, DETECTOR_LABEL],
        confidences=np.append(frame.confidences, np.float32(1)),
        boxes_xyxy=np.vstack([frame.boxes_xyxy, xyxy]),
    )
    return longer, len(frame.classes)
