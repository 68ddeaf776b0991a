"""The matcher `surest`: the detector's surest box near the subject, helped by the other frames.

It trains nothing, and needs a detector whose confidence says how often such a box is right.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from boxless.core.boxes import (
    NESTED,
    Flags,
    Floats,
    distances,
    iou,
    nesting,
    object_boxes,
    subject_boxes,
)
from boxless.detection.cache import ProposalCache
from boxless.grounding.placement import placement_log_ratios
from boxless.tables import FRAME_KEY, LABEL_KEY, PAIR_KEY, is_alone

SAME_BOX_IOU = 0.7
SUREST_LABELS = 3  # of a clip and a class, whose boxes say what that thing looks like
SCENE_WEIGHT = 3  # the log-odds that a box round the whole picture loses: it fits any name a little
TINY = 1e-6


def surest_evidence(
    candidates: pd.DataFrame, cache: ProposalCache, distance_weight: float, likeness_weight: float
) -> pd.DataFrame:
    """A label's reliability estimates the chance that its best candidate is right."""
    labels = candidates.groupby(LABEL_KEY).ngroup()
    # A subject alone is judged as an object is, and only once.
    subject_confidence = candidates.subject_confidence.mask(is_alone(candidates), 1)

    def below_best(values: pd.Series) -> pd.Series:
        return values.groupby(labels).transform("max") - values

    log_odds = (
        _log_odds(candidates)
        - _lead_of_other_classes(candidates, cache.pairs)
        - SCENE_WEIGHT * _share_of_picture(candidates)
        - distance_weight * distances(subject_boxes(candidates), object_boxes(candidates))
        - below_best(np.log(subject_confidence.clip(lower=TINY)))
    )
    cached = candidates[PAIR_KEY].merge(cache.pairs[PAIR_KEY].reset_index())["index"].to_numpy()
    likeness = np.zeros(len(candidates))
    for rows in candidates.groupby(["video", "object_class"]).indices.values():
        features = cache.features(cached[rows]).object.astype(np.float32)
        likeness[rows] = _likeness(features, log_odds.to_numpy()[rows], labels.to_numpy()[rows])

    def judged(log_odds: pd.Series) -> pd.DataFrame:
        behind = below_best(log_odds + likeness_weight * likeness)
        winners = behind.groupby(labels).transform("idxmin")
        rivals = np.exp(-behind) * _is_rival(candidates, candidates.loc[winners])
        reliability = (
            expit(log_odds.groupby(labels).transform("max"))
            * subject_confidence[winners].to_numpy()
            / (1 + rivals.groupby(labels).transform("sum"))
        )
        return candidates.assign(reliability=reliability, score=reliability * np.exp(-behind))

    return judged(log_odds + placement_log_ratios(judged(log_odds)))


def _log_odds(pairs: pd.DataFrame) -> pd.Series:
    return logit(pairs.object_confidence.clip(TINY, 1 - TINY))


def _lead_of_other_classes(candidates: pd.DataFrame, pairs: pd.DataFrame) -> Floats:
    """Return the log-odds [N] by which each object is surer as something else, or 0.

    Within a span its thing is often hidden, and the class's best box is then another thing.
    """
    # A subject is no rival of what it lies on, or wears.
    things = pairs[~is_alone(pairs)].drop_duplicates([*FRAME_KEY, "object"])
    rows_of: Any = things.groupby(FRAME_KEY).indices
    their_boxes, their_odds = object_boxes(things), _log_odds(things).to_numpy()
    boxes, surest = object_boxes(candidates), np.empty(len(candidates))
    for frame, rows in candidates.groupby(FRAME_KEY).indices.items():
        near = rows_of.get(frame, [])
        is_same = iou(boxes[rows, None], their_boxes[near], inclusive=False) > SAME_BOX_IOU
        surest[rows] = np.where(is_same, their_odds[near], -np.inf).max(1, initial=-np.inf)
    return (surest - _log_odds(candidates).to_numpy()).clip(min=0)


def _share_of_picture(pairs: pd.DataFrame) -> pd.Series:
    areas = (pairs.object_x2 - pairs.object_x1) * (pairs.object_y2 - pairs.object_y1)
    return (areas / (pairs.width * pairs.height)).mask(is_alone(pairs), 0)


def _is_rival(candidates: pd.DataFrame, winners: pd.DataFrame) -> Flags:
    """Flag the candidates [N] that give their winner's subject another thing altogether."""
    is_apart = nesting(object_boxes(candidates), object_boxes(winners)) < NESTED
    return is_apart & (candidates.subject.to_numpy() == winners.subject.to_numpy())


def _likeness(features: Floats, log_odds: Floats, labels: NDArray[np.integer]) -> Floats:
    """Return the cosine [N] of each of the features [N, F] with those of the surest labels."""
    order = np.argsort(-log_odds, kind="stable")
    firsts = np.sort(np.unique(labels[order], return_index=True)[1])
    unit = _unit(features)
    return unit @ _unit(unit[order[firsts[:SUREST_LABELS]]].mean(0))


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=TINY)
