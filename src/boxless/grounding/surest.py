"""The matcher `surest`: the detector's surest box near the subject, helped by the rest of its clip.

It learns nothing, and needs a detector whose confidence says how often such a box is right.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from boxless.core.boxes import Floats, distances, iou, object_boxes, subject_boxes
from boxless.detection.cache import ProposalCache
from boxless.tables import FRAME_KEY, LABEL_KEY, PAIR_KEY, is_alone

SAME_BOX_IOU = 0.7
SUREST_LABELS = 3  # of a clip and a class, whose boxes say what that thing looks like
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
        - distance_weight * distances(subject_boxes(candidates), object_boxes(candidates))
        - below_best(np.log(subject_confidence.clip(lower=TINY)))
    )
    cached = candidates[PAIR_KEY].merge(cache.pairs[PAIR_KEY].reset_index())["index"].to_numpy()
    likeness = np.zeros(len(candidates))
    for rows in candidates.groupby(["video", "object_class"]).indices.values():
        features = cache.features(cached[rows]).object.astype(np.float32)
        likeness[rows] = _likeness(features, log_odds.to_numpy()[rows], labels.to_numpy()[rows])

    behind = below_best(log_odds + likeness_weight * likeness)
    winners = candidates.loc[behind.groupby(labels).idxmin()]
    best = log_odds.groupby(labels).max().to_numpy() - _lead_of_other_classes(winners, cache.pairs)
    reliability = (expit(best) * subject_confidence[winners.index].to_numpy())[labels]
    return candidates.assign(reliability=reliability, score=reliability * np.exp(-behind))


def _log_odds(pairs: pd.DataFrame) -> pd.Series:
    return logit(pairs.object_confidence.clip(TINY, 1 - TINY))


def _lead_of_other_classes(winners: pd.DataFrame, pairs: pd.DataFrame) -> Floats:
    """Return the log-odds [N] by which each object is surer as something else, or 0.

    Within a span its thing is often hidden, and the class's best box is then another thing.
    """
    pairs = pairs[~is_alone(pairs)]  # a subject is no rival of what it lies on, or wears
    others = winners[FRAME_KEY].assign(winner=np.arange(len(winners))).merge(pairs, on=FRAME_KEY)
    winner = others.winner.to_numpy()
    same = iou(object_boxes(others), object_boxes(winners)[winner], inclusive=False) > SAME_BOX_IOU
    leads = _log_odds(others).to_numpy() - _log_odds(winners).to_numpy()[winner]
    lead = np.zeros(len(winners))
    np.maximum.at(lead, winner[same], leads[same])
    return lead


def _likeness(features: Floats, log_odds: Floats, labels: NDArray[np.integer]) -> Floats:
    """Return the cosine [N] of each of the features [N, F] with those of the surest labels."""
    order = np.argsort(-log_odds, kind="stable")
    firsts = np.sort(np.unique(labels[order], return_index=True)[1])
    unit = _unit(features)
    return unit @ _unit(unit[order[firsts[:SUREST_LABELS]]].mean(0))


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=TINY)
