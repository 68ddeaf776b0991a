"""How long to train on few labels, judged by training labels that trial models have not seen."""

import logging
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
import torch

from boxless.detection.cache import ProposalCache
from boxless.metrics.ranking import Candidates
from boxless.metrics.timing import average_precision
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.models.prediction import predict_test_split
from boxless.tables import FRAME_KEY, PAIR_KEY

logger = logging.getLogger(__name__)

FOLDS = 3
# Few labels measure roughly, and trials learn from fewer still, so only a clear fall counts.
TOLERANCE = 0.1

# A trial trains on some TRAINING_PAIRS, and yields its model after each of some rising steps.
Trial = Callable[[pd.DataFrame, Sequence[int]], Iterator[RelationNetwork]]


def steps_by_evidence(
    pairs: pd.DataFrame,
    fewest: int,
    most: int,
    trial: Trial,
    cache: ProposalCache,
    device: torch.device,
) -> int:
    """Choose among `most` steps, half of them, a quarter and so on, but not under `fewest`."""
    stops = [most // 2**halvings for halvings in reversed(range((most // fewest).bit_length()))]
    if len(stops) == 1:
        logger.info("Training for %d steps, not %d, to reach training.least_steps.", most, fewest)
        return most
    folds = held_out_folds(pairs)
    if len(folds) == 1:
        logger.info(
            "Training for only %d steps: one matched frame cannot show that more help.", fewest
        )
        return fewest

    of_folds = [
        [
            _label_precision(model, pairs[held], cache, device)
            for model in trial(pairs[~held], stops)
        ]
        for held in folds
    ]
    precisions = dict(zip(stops, np.mean(of_folds, axis=0), strict=True))
    enough = (1 - TOLERANCE) * max(precisions.values())
    chosen = max(stop for stop in stops if precisions[stop] >= enough)
    logger.info(
        "Training for %d steps, since %s. In %d trials, their average precision was %s.",
        chosen,
        "held-out labels lose little or nothing by then"
        if chosen == most
        else "held-out labels are ranked worse after more",
        len(folds),
        ", ".join(f"{value:.1%} after {stop} steps" for stop, value in precisions.items()),
    )
    return chosen


def held_out_folds(pairs: pd.DataFrame) -> list[pd.Series]:
    """Each fold flags some of the TRAINING_PAIRS, a matched label among them, and none overlap.

    Videos stay whole, and beside those of like names, which often share a person or a place. If
    only one has a match, it is cut into stretches of time.
    """
    matched = pairs[pairs.positive & (pairs.offset == 0)]
    if (videos := matched.video.nunique()) > 1:
        blocks = np.array_split(np.unique(matched.video.tolist()), min(FOLDS, videos))
        firsts = [block[0] for block in blocks[1:]]
        fold = pd.Series(np.searchsorted(firsts, pairs.video.tolist(), "right"), pairs.index)
    else:
        stretches = np.array_split(np.unique(matched.frame), FOLDS)
        cuts = [frames[0] for frames in stretches[1:] if len(frames)]
        fold = pd.Series(np.digitize(pairs.frame, cuts), pairs.index)
    return [fold == number for number in np.unique(fold)]


def _label_precision(
    model: RelationNetwork, pairs: pd.DataFrame, cache: ProposalCache, device: torch.device
) -> float:
    """Give the average precision of the matched triplets among all on the labelled frames."""
    frames = pairs.filter([*FRAME_KEY, "shot"]).drop_duplicates().assign(split="test")
    labelled = pairs.loc[(pairs.offset == 0) & (pairs.trust > 0), [*PAIR_KEY, "predicates"]]
    scored = predict_test_split(model, cache, frames, device).merge(labelled)
    probabilities = np.stack(scored.probabilities.tolist())
    # A model that diverged ranks nothing. Training on all the labels then names the cause.
    scores = np.nan_to_num(Candidates(scored, probabilities, model.vocabulary).scores())
    labels = model.vocabulary.multi_hot(scored.predicates.tolist())
    return average_precision(labels.ravel() > 0, scores.ravel())
