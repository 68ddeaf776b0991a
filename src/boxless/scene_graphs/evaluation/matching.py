"""Which proposed pairs lie on a true pair."""

import numpy as np
import pandas as pd

from boxless.core.boxes import iou, object_boxes, subject_boxes
from boxless.core.errors import BoxlessError
from boxless.storage.tables import FRAME_KEY

MIN_IOU = 0.5


def true_pairs(pairs: pd.DataFrame, truth: pd.DataFrame, check_subject: bool) -> pd.DataFrame:
    """Row positions `pair` and `truth` of every match, in that order. Neither need be unique.

    The object must have the right class and IoU ≥ 0.5, counting both edge pixels; with
    `check_subject`, so must the subject.
    """
    overlaps = pair_overlaps(pairs, truth, check_subject=check_subject, inclusive=True)
    return overlaps.loc[overlaps["iou"] >= MIN_IOU, ["pair", "truth"]].reset_index(drop=True)


def pair_overlaps(
    pairs: pd.DataFrame, truth: pd.DataFrame, *, check_subject: bool, inclusive: bool
) -> pd.DataFrame:
    """Row positions `pair` and `truth` that share a frame and classes, with their lesser `iou`."""
    key = [*FRAME_KEY, "object_class", *(["subject_class"] if check_subject else [])]
    links = pairs[key].assign(pair=np.arange(len(pairs)))
    links = links.merge(truth[key].assign(truth=np.arange(len(truth))), on=key)
    links = links[["pair", "truth"]].sort_values(["pair", "truth"], ignore_index=True)
    sides = [object_boxes, subject_boxes] if check_subject else [object_boxes]
    overlaps = [
        iou(boxes(pairs)[links["pair"]], boxes(truth)[links["truth"]], inclusive=inclusive)
        for boxes in sides
    ]
    return links.assign(iou=np.min(overlaps, axis=0))


def require_truth(truth: pd.DataFrame) -> None:
    if truth.empty:
        raise BoxlessError(
            "There is nothing to score against: scoring needs boxes in the test split, "
            "and this dataset's has none."
        )
