"""The matcher `surest`: the detector's surest box near the subject, helped by the rest of its clip.

It learns nothing, and needs a detector whose confidence says how often such a box is right.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from boxless.core.boxes import Floats, distances, object_boxes, subject_boxes
from boxless.detection.cache import ProposalCache
from boxless.tables import LABEL_KEY, PAIR_KEY

SUREST_LABELS = 3  # of a clip and a class, whose boxes say what that thing looks like
TINY = 1e-6


def surest_evidence(
    candidates: pd.DataFrame, cache: ProposalCache, distance_weight: float, likeness_weight: float
) -> pd.DataFrame:
    """A label's reliability is the chance that its surest candidate is right."""
    labels = candidates.groupby(LABEL_KEY).ngroup()

    def below_best(values: pd.Series) -> pd.Series:
        return values.groupby(labels).transform("max") - values

    log_odds = (
        logit(candidates.object_confidence.clip(TINY, 1 - TINY))
        - distance_weight * distances(subject_boxes(candidates), object_boxes(candidates))
        - below_best(np.log(candidates.subject_confidence.clip(lower=TINY)))
    )
    cached = candidates[PAIR_KEY].merge(cache.pairs[PAIR_KEY].reset_index())["index"].to_numpy()
    likeness = np.zeros(len(candidates))
    for rows in candidates.groupby(["video", "object_class"]).indices.values():
        features = cache.features(cached[rows]).object.astype(np.float32)
        likeness[rows] = _likeness(features, log_odds.to_numpy()[rows], labels.to_numpy()[rows])

    reliability = expit(log_odds.groupby(labels).transform("max"))
    score = reliability * np.exp(-below_best(log_odds + likeness_weight * likeness))
    return candidates.assign(reliability=reliability, score=score)


def _likeness(features: Floats, log_odds: Floats, labels: Floats) -> Floats:
    """Return the cosine [N] of each of the features [N, F] with those of the surest labels."""
    order = np.argsort(-log_odds, kind="stable")
    firsts = np.sort(np.unique(labels[order], return_index=True)[1])
    unit = _unit(features)
    return unit @ _unit(unit[order[firsts[:SUREST_LABELS]]].mean(0))


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=TINY)
