"""The cues that join the appearance model when a label's window is chosen."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from boxless.core.boxes import Floats
from boxless.localization.method import CuedMethod, LabelledImages
from boxless.localization.tables import label_names
from boxless.localization.transfer.maps import ClassRelations
from boxless.localization.transfer.scores import combined


def detector_cues(
    labels: pd.DataFrame,
    logits: Callable[[str], Floats],
    class_relations: Mapping[str, ClassRelations],
    count: int,
) -> Iterator[dict[str, Floats]]:
    """Yield each label's `scores` [count, N] by its nearest things' detectors, times similarity.

    `logits` gives the source detector's [N, things + 1] for an image, with the background last.
    """
    logits = lru_cache(1)(logits)
    for image, name in labels.to_numpy():
        relations = class_relations[name]
        usable = np.where([*relations.usable, True], logits(image), -np.inf).astype(float)
        odds = np.exp(usable - usable.max(1, keepdims=True))
        nearest = relations.nearest_things[:count]
        scores = np.zeros((count, len(odds)))
        scores[: len(nearest)] = (odds[:, nearest] * relations.similarity[nearest]).T / odds.sum(1)
        yield {"scores": scores / max(scores.max(), 1e-30)}  # so as not to vanish in half precision


def prior(task: LabelledImages, method: CuedMethod) -> Floats:
    """Return the weighted sum [labels, N] of a method's cues, each scaled to [0, 1] by image."""
    terms = [task.arrays("transfer_cues", name) for name in ("thing", "stuff", "sign")]
    detected = task.arrays("detector_cues", "scores")
    objectness = task.arrays("windows", "objectness")
    weights, sums = task.localizer.weights, []
    objectness_weight = weights.objectness if method.objectness else 0.0
    for image, label in zip(task.labels["image"], label_names(task.labels), strict=True):
        total = objectness_weight * unit_range(objectness[image])
        if method.transfer:
            thing, stuff, sign = (term[label] for term in terms)
            total += weights.transfer * unit_range(combined(thing, stuff, sign, method.schemes))
        if method.detectors:
            scores = detected[label][: method.nearest_detectors].sum(0, dtype=float)
            total += weights.detectors * unit_range(scores)
        sums.append(total)
    return np.array(sums)


def unit_range(scores: Floats) -> Floats:
    """Scale scores [N] to run from 0 to 1. If they are all alike, they become 0."""
    above = scores.astype(np.float32) - scores.min()
    return above / max(above.max(), np.float32(1e-30))
