"""How much of a network's correction to keep, judged on training videos that it has not seen."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import gmean

from boxless.core.boxes import Flags, Floats
from boxless.grounding.candidates import PAIR_CLASSES
from boxless.metrics.ranking import Candidates
from boxless.metrics.timing import average_precision
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.models.prediction import predict_test_split
from boxless.scene_graphs.training.stages import Trainer
from boxless.scene_graphs.training.stopping import held_out_folds
from boxless.scene_graphs.words.model import Correction
from boxless.tables import FRAME_KEY, PAIR_KEY, TRIPLET_KEY, among, on_frames
from boxless.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

SHARES = (0, 0.25, 0.5, 0.75, 1)  # that are tried
ENOUGH_VIDEOS = 100  # once so many were held out, no further network is tried
MOST_VIDEOS = 500  # on which one is judged, which bounds the memory
ABOVE_THE_WRONG = 1.1  # a threshold's factor on the best wrong score, if nothing is known to hold

Predict = Callable[[pd.DataFrame], pd.DataFrame]  # from some pairs to their PREDICTIONS


@dataclass(frozen=True)
class Answers:
    """These say which triplets hold on which training frames, and which do not. None has a box."""

    frames: pd.DataFrame  # FRAMES
    weak_labels: pd.DataFrame
    rejections: pd.DataFrame

    @property
    def are_spans(self) -> bool:
        return bool(self.frames["stretch"].any() or len(self.rejections))

    def on(self, frames: pd.DataFrame) -> pd.DataFrame:
        """List each triplet that is known on each of these frames, and whether it `holds`."""
        key = [*FRAME_KEY, *TRIPLET_KEY]
        said = self.weak_labels.explode("predicates").rename(columns={"predicates": "predicate"})
        own = on_frames(self.frames, frames)
        is_partial = (own["stretch"] > 0) & own["time"].isna()
        complete = own[(own["labelled"] & ~is_partial) | own["outside_spans"].eq(True)]
        triplets = pd.concat([said, self.rejections])[TRIPLET_KEY].drop_duplicates()
        unsaid = complete[FRAME_KEY].merge(triplets, how="cross")
        known = on_frames(pd.concat([said, self.rejections, unsaid])[key], frames).drop_duplicates()
        return known.assign(holds=among(known, said, key))


class _Fold(NamedTuple):
    said: pd.DataFrame  # the words' PREDICTIONS, in key order
    learned: pd.DataFrame  # a trial network's, of the same pairs
    taught: set[str]  # the predicates that it was taught
    known: pd.DataFrame  # as `Answers.on` gives it
    matched: Flags  # [pairs, predicates]: the pseudo-labels


def choose_correction(
    trainer: Trainer,
    pairs: pd.DataFrame,
    teacher: RelationNetwork | None,
    answers: Answers,
    words: Predict,
) -> Correction:
    """Choose the shares whose gain over the words, less its standard error, is the greatest.

    The gain is in the frames' average precision if the labels are spans, and otherwise in the
    ranks of the matched pairs. `pairs` are the TRAINING_PAIRS of the final network, which
    learned from `teacher` if it is a student.
    """
    folds, vocabulary = list(_folds(trainer, pairs, teacher, answers, words)), trainer.vocabulary
    judge = _frame_precision if answers.are_spans else _rank_of_matches
    options = list(product(SHARES, SHARES))
    figures = np.array([[judge(_blended(f, vocabulary, *o), f) for f in folds] for o in options])
    figures = figures[:, ~np.isnan(figures[0])]  # a trial may have nothing to rank
    gains = figures - figures[0]
    merits = np.zeros(len(options))  # a single trial on a few videos is no evidence
    if gains.shape[1] > 1:
        merits = gains.mean(1) - gains.std(1, ddof=1) / np.sqrt(gains.shape[1])
    elif gains.size and folds[0].known["video"].nunique() >= ENOUGH_VIDEOS // 2:
        merits = gains[:, 0]
    best = int(merits.argmax())
    logger.info(
        "Held-out videos keep %.0f%% of the correction to probabilities, and %.0f%% of that to "
        "affinity. In each trial, they score %s with it, and %s without.",
        *(100 * share for share in options[best]),
        *(", ".join(f"{figure:.1%}" for figure in figures[row]) or "-" for row in (best, 0)),
    )
    scored = [_frame_scores(_blended(f, vocabulary, *options[best]), f.known) for f in folds]
    thresholds = {
        str(predicate): threshold_of(own["score"].to_numpy(), own["holds"].to_numpy(bool))
        for predicate, own in pd.concat(scored).query("score > 0").groupby("predicate")
    }
    correction = _correction(vocabulary, _taught(pairs), *options[best])
    return correction.model_copy(update={"thresholds": thresholds})


def threshold_of(scores: Floats, holds: Flags) -> float:
    """Find the threshold with the best F1 on frames [N], midway between two of their scores."""
    if not holds.any():
        return min(ABOVE_THE_WRONG * float(scores.max()), 1)
    levels, places = np.unique(-scores, return_inverse=True)
    right, found = (np.bincount(places, weights).cumsum() for weights in (holds, None))
    best = int((right / (found + holds.sum())).argmax())
    return float(gmean(-levels[best : best + 2]))


def _folds(
    trainer: Trainer,
    pairs: pd.DataFrame,
    teacher: RelationNetwork | None,
    answers: Answers,
    words: Predict,
) -> Iterator[_Fold]:
    videos = 0
    for is_held in held_out_folds(pairs):
        is_held &= pairs["video"].isin(pairs["video"][is_held].unique()[:MOST_VIDEOS])
        kept, held, known = pairs[~is_held], pairs[is_held], answers.on(pairs[is_held])
        if kept["positive"].any():
            frames = held.filter([*FRAME_KEY, "shot"]).drop_duplicates().assign(split="test")
            network = trainer.trial(kept, teacher)
            learned = predict_test_split(network, trainer.cache, frames, trainer.device)
        else:  # one matched frame allows no trial, but can still set a threshold for the words
            learned = words(on_frames(trainer.cache.pairs, held))
        learned = on_frames(learned, known).sort_values(PAIR_KEY, ignore_index=True)
        labelled = held.loc[held["offset"] == 0, [*PAIR_KEY, "predicates"]]
        places = learned[PAIR_KEY].reset_index().merge(labelled)
        matched = np.zeros((len(learned), len(trainer.vocabulary.predicates)), bool)
        matched[places["index"]] = trainer.vocabulary.multi_hot(places["predicates"].tolist())
        yield _Fold(words(learned), learned, _taught(kept), known, matched)
        if (videos := videos + held["video"].nunique()) >= ENOUGH_VIDEOS:
            return


def _taught(pairs: pd.DataFrame) -> set[str]:
    return set(pairs.loc[pairs["positive"], "predicates"].explode())


def _correction(
    vocabulary: Vocabulary, taught: set[str], share: float, of_affinity: float
) -> Correction:
    """Of a predicate that no match has, the network knows only that it is rare."""
    shares = {name: share if name in taught else 0 for name in vocabulary.predicates}
    return Correction(affinity_share=of_affinity, shares=shares, thresholds={})


def _blended(fold: _Fold, vocabulary: Vocabulary, share: float, of_affinity: float) -> Candidates:
    correction = _correction(vocabulary, fold.taught, share, of_affinity)
    return Candidates.of(correction.applied(fold.said, fold.learned), vocabulary)


def _frame_scores(candidates: Candidates, known: pd.DataFrame) -> pd.DataFrame:
    """Give each known triplet the `score` of its frame's best pair, or 0 if there is none."""
    predicates, place = candidates.vocabulary.predicates, [*FRAME_KEY, *PAIR_CLASSES]
    places = pd.MultiIndex.from_frame(candidates.pairs[place])
    table = pd.DataFrame(candidates.scores(), places, predicates)
    best = table.groupby(place).max().reindex(pd.MultiIndex.from_frame(known[place]), fill_value=0)
    columns = best.columns.get_indexer(pd.Index(known["predicate"]))
    return known.assign(score=best.to_numpy()[np.arange(len(known)), columns])


def _frame_precision(candidates: Candidates, fold: _Fold) -> float:
    precisions = [
        average_precision(own["holds"].to_numpy(bool), own["score"].to_numpy())
        for _, own in _frame_scores(candidates, fold.known).groupby(TRIPLET_KEY)
        if own["holds"].nunique() == 2
    ]
    return float(np.mean(precisions)) if precisions else np.nan


def _rank_of_matches(candidates: Candidates, fold: _Fold) -> float:
    """A match counts 1 in its frame's first place, and less the further down it is."""
    places = candidates.ranks("no", affinity=True)[fold.matched].astype(float)
    return float(np.mean(1 / np.log2(places + 2))) if len(places) else np.nan
