"""This module finds the proposed pairs that lie on a true pair."""

import numpy as np
import pandas as pd

from boxless.core.boxes import Flags, iou, object_boxes, subject_boxes
from boxless.core.errors import BoxlessError
from boxless.data.formats import action_genome
from boxless.tables import FRAME_KEY
from boxless.vocabulary import Vocabulary

MIN_IOU = 0.5


def several_subjects(vocabulary: Vocabulary) -> bool:
    """It says whether a pair can have the wrong subject, so that the subject's box counts too.

    A limit of one subject does not rule out a bystander. Only Action Genome's protocol does.
    """
    return vocabulary.max_subjects > 1 or vocabulary.groups != action_genome.VOCABULARY.groups


def judges_subject(truth: pd.DataFrame, vocabulary: Vocabulary) -> bool:
    """A plug-in's truth may have its objects' boxes alone."""
    return several_subjects(vocabulary) and bool(truth["subject_x1"].notna().any())


def is_true(pairs: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary) -> Flags:
    """It says whether each of `pairs` lies on any true pair."""
    links = true_pairs(pairs, truth, judges_subject(truth, vocabulary))
    return np.isin(np.arange(len(pairs)), links["pair"])


def is_own(rows: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary) -> Flags:
    """It says whether each row's pair lies on the true boxes of that row's `label`."""
    links = true_pairs(rows, truth, judges_subject(truth, vocabulary))
    own = rows.label.to_numpy()[links["pair"]] == truth.label.to_numpy()[links["truth"]]
    return np.isin(np.arange(len(rows)), links["pair"][own])


def true_pairs(pairs: pd.DataFrame, truth: pd.DataFrame, check_subject: bool) -> pd.DataFrame:
    """Each match gives the row positions `pair` and `truth`, in order. Neither need be unique.

    The object must have the right class and IoU ≥ 0.5, counting both edge pixels; with
    `check_subject`, so must the subject.
    """
    overlaps = pair_overlaps(pairs, truth, check_subject=check_subject, inclusive=True)
    return overlaps.loc[overlaps["iou"] >= MIN_IOU, ["pair", "truth"]].reset_index(drop=True)


def pair_overlaps(
    pairs: pd.DataFrame, truth: pd.DataFrame, *, check_subject: bool, inclusive: bool
) -> pd.DataFrame:
    """It links row positions `pair` and `truth` of one frame and classes, with the lesser `iou`."""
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
