"""PredCls and SGCls: the model is given the true boxes, with their classes or without."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from boxless.core.boxes import CORNERS, ROLES, iou, unstack
from boxless.detection.cache import read_detections
from boxless.detection.frame_proposals import FrameProposals, boxes_by_frame
from boxless.tables import BOX_KEY, FRAME_KEY, PAIR_KEY, is_alone
from boxless.vocabulary import NO_OBJECT, Vocabulary


def true_boxes(truth: pd.DataFrame) -> dict[str, FrameProposals]:
    """List each frame's distinct boxes, from left to right, with every ordered pair of them.

    If any true subject is alone, each box is paired with itself too.
    """
    boxes = unstack(truth, FRAME_KEY).dropna().drop_duplicates()
    boxes = boxes.sort_values([*FRAME_KEY, *CORNERS, "class_name"], ignore_index=True)
    boxes = boxes.assign(
        detection=boxes.groupby(FRAME_KEY).cumcount(),
        detector_label=boxes["class_name"],
        confidence=1.0,
    )
    subjects, objects = (boxes[BOX_KEY].rename(columns={"detection": role}) for role in ROLES)
    pairs = subjects.merge(objects, on=FRAME_KEY).sort_values(PAIR_KEY)
    is_wanted = (pairs["subject"] != pairs["object"]) | any(is_alone(truth))
    return boxes_by_frame(boxes, pairs[is_wanted])


def pose(
    pairs: pd.DataFrame, given: Sequence[Path], found: Sequence[Path], vocabulary: Vocabulary
) -> pd.DataFrame:
    """Select the candidates among the `pairs` of the shards of true boxes `given`.

    The detector's shards `found`, if any, name the boxes (SGCls). Otherwise the truth does.
    """
    boxes = read_detections(given)
    if found:
        boxes = classified(boxes, read_detections(found, on=boxes))
    return posed_pairs(pairs, boxes, vocabulary, limit_subjects=bool(found))


def classified(boxes: pd.DataFrame, detections: pd.DataFrame) -> pd.DataFrame:
    """Give each of the DETECTIONS `boxes` the class for which `detections` vote most.

    A vote is confidence × IoU, and the best is the box's confidence. A box with none is left out.
    """
    votes = boxes[[*BOX_KEY, *CORNERS]].merge(detections, on=FRAME_KEY, suffixes=("", "_found"))
    found = votes[[f"{corner}_found" for corner in CORNERS]]
    votes["confidence"] *= iou(votes[list(CORNERS)].to_numpy(), found.to_numpy(), inclusive=True)
    votes = votes[votes["confidence"] > 0].sort_values("confidence", ascending=False, kind="stable")
    return votes.drop_duplicates(BOX_KEY)[[*BOX_KEY, "class_name", "confidence"]]


def posed_pairs(
    pairs: pd.DataFrame, boxes: pd.DataFrame, vocabulary: Vocabulary, *, limit_subjects: bool
) -> pd.DataFrame:
    """Keep the `pairs` that are candidates once their ends take the classes of `boxes`.

    `boxes` come most confident first. The pairs keep their index.
    """
    subjects = boxes[boxes["class_name"].isin(vocabulary.subject_classes)]
    if limit_subjects:
        subjects = subjects.groupby(FRAME_KEY).head(vocabulary.max_subjects)
    for role, own in zip(ROLES, (subjects, boxes), strict=True):
        verdicts = pairs[[*FRAME_KEY, role]].join(own.set_index(BOX_KEY), on=[*FRAME_KEY, role])
        changed = {
            f"{role}_class": verdicts["class_name"],
            f"{role}_confidence": verdicts["confidence"].astype(np.float32),
        }
        pairs = pairs.assign(**changed)[verdicts["class_name"].notna()]
    is_itself = pairs["subject"] == pairs["object"]
    acts_alone = pairs["subject_class"].isin(vocabulary.lone_subjects)
    fits = acts_alone.where(is_itself, pairs["object_class"].isin(vocabulary.object_classes))
    return pairs.assign(object_class=pairs["object_class"].mask(is_itself, NO_OBJECT))[fits]
