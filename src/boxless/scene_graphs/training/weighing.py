"""Spans teach each predicate the weights of its cues, as far as held-out videos bear them out."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from boxless.core.boxes import Flags, Floats
from boxless.detection.frame_proposals import FrameProposals
from boxless.grounding.candidates import PAIR_CLASSES
from boxless.scene_graphs.training.answers import Answers
from boxless.scene_graphs.training.stopping import held_out_folds, surest_gain
from boxless.scene_graphs.words.cues import Weights, cues_of
from boxless.scene_graphs.words.model import WordsModel
from boxless.tables import FRAME_KEY, on_frames, pair_confidences

logger = logging.getLogger(__name__)

PENALTIES = (10_000, 100, 10, 1, 0.1)  # on the squared slopes; the first all but keeps the words
OFFSET_PENALTY = 0.1  # which only keeps it finite
MOST_CUES = 20_000_000  # of all examples together, which bounds the time and the memory
CEILINGS = 1e-4, 0.99  # so that no one frame can cost without bound

Viewed = Callable[[pd.DataFrame], Iterable[tuple[pd.DataFrame, Iterable[FrameProposals]]]]


class Examples(NamedTuple):
    """One predicate has an example for each triplet and frame: the pair that the words prefer."""

    cues: Floats  # [N, C]
    log_odds: Floats  # [N], by the words alone
    ceilings: Floats  # [N]: the pair's score if its probability were 1
    holds: Flags  # [N]
    folds: NDArray[np.int64]  # [N]

    def only(self, rows: Flags) -> "Examples":
        parts: list[Any] = [part[rows] for part in self]
        return Examples(*parts)

    def loss(self, added: Floats) -> tuple[float, Floats]:
        """Give the scores' cross-entropy, and its gradient [N] in what is added to the log-odds."""
        log_odds = self.log_odds + added
        scores = self.ceilings * expit(log_odds)
        logs = np.where(self.holds, np.log(self.ceilings) + log_expit(log_odds), np.log1p(-scores))
        return -logs.sum(), expit(-log_odds) * np.where(self.holds, -1, scores / (1 - scores))


def weighed_words(
    words: WordsModel, taught: pd.DataFrame, pairs: pd.DataFrame, answers: Answers, viewed: Viewed
) -> tuple[WordsModel, list[WordsModel]]:
    """Weigh the words by all answers, and by those outside each of the `held_out_folds`.

    `taught` are the TRAINING_PAIRS, `pairs` are the cache's, and `viewed` gives some `with_views`.
    Only wholly labelled videos count, since the moments of a draft are no fair sample.
    """
    folds = held_out_folds(taught)
    frames = taught[FRAME_KEY].assign(fold=np.argmax(folds, 0)).drop_duplicates(FRAME_KEY)
    frames = on_frames(frames, answers.complete(frames))
    if not (answers.are_spans and words.settings.model and frames["fold"].nunique() > 1):
        return words, [words] * len(folds)
    cues_a_frame = len(answers.triplets) * 2 * (1 + len(words.vocabulary.predicates))
    frames = frames.sample(min(len(frames), MOST_CUES // cues_a_frame), random_state=0)
    examples = _examples(words, viewed(on_frames(pairs, frames)), answers.on(frames).merge(frames))

    trials = [[fitted(examples, each, fold) for fold in range(len(folds))] for each in PENALTIES]
    losses = [[_held_out_loss(examples, *trial) for trial in enumerate(own)] for own in trials]
    best = surest_gain(-np.array(losses))
    logger.info("Held-out videos choose a penalty of %g on the cues' weights.", PENALTIES[best])
    final = replace(words, weights=fitted(examples, PENALTIES[best]))
    return final, [replace(words, weights=own) for own in trials[best]]


def fitted(
    examples: Mapping[str, Examples], penalty: float, without_fold: int | None = None
) -> dict[str, Weights]:
    """Fit each predicate that holds in some examples, and not in others."""
    kept = {name: own.only(own.folds != without_fold) for name, own in examples.items()}
    return {name: _fit(own, penalty) for name, own in kept.items() if len(set(own.holds)) == 2}


def _fit(examples: Examples, penalty: float) -> Weights:
    mean = examples.cues.mean(0)
    inputs = np.column_stack([np.ones(len(examples.cues)), examples.cues - mean])
    penalties = np.r_[OFFSET_PENALTY, np.full(len(mean), penalty)]

    def cost(weights: Floats) -> tuple[float, Floats]:
        loss, gradient = examples.loss(inputs @ weights)
        return loss + penalties @ weights**2 / 2, gradient @ inputs + penalties * weights

    offset, *slopes = minimize(cost, np.zeros(len(penalties)), jac=True, method="L-BFGS-B").x
    return Weights(offset=offset - mean @ slopes, slopes=slopes)


def _held_out_loss(
    examples: Mapping[str, Examples], fold: int, weights: Mapping[str, Weights]
) -> float:
    held = {name: examples[name].only(examples[name].folds == fold) for name in weights}
    count = sum(len(own.holds) for own in held.values())
    total = sum(own.loss(weights[name].added(own.cues))[0] for name, own in held.items())
    return total / count if count else np.nan


def _examples(
    words: WordsModel,
    videos: Iterable[tuple[pd.DataFrame, Iterable[FrameProposals]]],
    known: pd.DataFrame,
) -> dict[str, Examples]:
    parts: dict[str, list[Examples]] = defaultdict(list)
    rows_of: Any = known.groupby("video").indices
    for pairs, views in videos:
        fits = words.fits(pairs, views)
        said = words.said(pairs, fits)
        ceilings = (pair_confidences(said) * said["affinity"].to_numpy()).clip(*CEILINGS)
        scores = ceilings[:, None] * np.stack(said["probabilities"].tolist())
        places = pairs[[*FRAME_KEY, *PAIR_CLASSES]].assign(pair=np.arange(len(pairs)))
        for name, asked in known.iloc[rows_of[pairs["video"].iloc[0]]].groupby("predicate"):
            column, rivals = words.vocabulary.predicates.index(str(name)), asked.merge(places)
            rivals = rivals.iloc[np.argsort(-scores[rivals["pair"], column], kind="stable")]
            best = rivals.drop_duplicates(["frame", *PAIR_CLASSES])
            rows, holds, folds = (best[each].to_numpy() for each in ("pair", "holds", "fold"))
            cues = cues_of(fits[rows], column)
            log_odds = cues[:, 0] + words.settings.offset
            parts[str(name)].append(Examples(cues, log_odds, ceilings[rows], holds, folds))
    return {
        name: Examples(*map(np.concatenate, zip(*own, strict=True))) for name, own in parts.items()
    }
