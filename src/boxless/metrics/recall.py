"""Recall at K and mean recall are scored as in Action Genome's scene graph detection."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.metrics.matching import require_truth, true_pairs
from boxless.metrics.outside_triplets import listed_ranks, read_triplets
from boxless.metrics.ranking import KS, UNRANKED, BestRanks, Candidates, has_affinity, true_triplets
from boxless.metrics.resampling import resampled_ratio
from boxless.tables import FRAME_KEY, RESAMPLES, on_frames
from boxless.vocabulary import NO_OBJECT, Vocabulary

logger = logging.getLogger(__name__)

# Each is a constraint, and whether affinity counts in the scores.
PROTOCOLS = [("with", False), ("with", True), ("semi", False), ("no", False), ("no", True)]
WITHOUT_AFFINITY = [(constraint, affinity) for constraint, affinity in PROTOCOLS if not affinity]
# The recalls that papers print, by constraint and k, with their names as figures.
HEADLINES = {(rule, k): f"{rule}_r{k}" for rule in ("with", "no") for k in (10, 20, 50)}


@dataclass(frozen=True)
class Evaluation:
    """The tables are keyed by `constraint`, `affinity` and `k`. Recalls are in percent."""

    recall: pd.DataFrame  # recall, mean_recall, frames
    by_predicate: pd.DataFrame  # name, truths, recall
    by_object_class: pd.DataFrame  # name, truths, recall
    by_video: pd.DataFrame  # video, frames, recall

    def resamples(self) -> pd.DataFrame:
        """Give the RESAMPLES of the HEADLINES."""
        rows = []
        for (constraint, k), figure in HEADLINES.items():
            own = self.by_video[
                self.by_video["constraint"].eq(constraint) & self.by_video["k"].eq(k)
            ]
            own = own.assign(kind=0, hits=own["recall"] / 100 * own["frames"], count=own["frames"])
            for affinity, videos in own.groupby("affinity"):
                key = {"figure": figure, "affinity": affinity}
                rows.append(key | resampled_ratio(videos, videos["video"]))
        return RESAMPLES.from_rows(rows)


def recall_tables(scored: Mapping[int, Evaluation]) -> dict[str, pd.DataFrame]:
    """The evaluations of each seed give each output of the rule `recall`, by its name."""
    each = scored.values()
    return {
        "recall": over_seeds([run.recall for run in each], ["recall", "mean_recall"]),
        "by_seed": pd.concat(run.recall.assign(seed=seed) for seed, run in scored.items()),
        "by_predicate": over_seeds([run.by_predicate for run in each], ["recall"]),
        "by_object_class": over_seeds([run.by_object_class for run in each], ["recall"]),
        "resamples": RESAMPLES.concat(run.resamples() for run in each),
    }


def over_seeds(tables: Sequence[pd.DataFrame], values: Sequence[str]) -> pd.DataFrame:
    """Each of `values` is averaged over the tables, and gains its sample deviation and `seeds`.

    Rows go by position, since a class may be called "mean". `VALUE_std` is empty for one seed.
    """
    tables = [table.reset_index(drop=True) for table in tables]
    rows = pd.concat(tables).groupby(level=0)
    averaged = tables[0].assign(**{name: rows[name].mean() for name in values})
    return averaged.join(rows[list(values)].std().add_suffix("_std")).assign(seeds=len(tables))


def evaluate(predictions: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary) -> Evaluation:
    """Score PREDICTIONS, or a table of triplets as `boxless score` takes it, on all of TRUTH.

    A reversed group swaps subject and object in the truth and the candidate alike, so direction
    cannot change whether they match.
    """
    if "probabilities" not in predictions or "predicate" in predictions:
        listed, notes = read_triplets([predictions], truth, vocabulary)
        for note in notes:
            logger.warning("%s", note)
        return evaluate_listed(listed, truth, vocabulary)
    triplets = true_triplets(truth, vocabulary)
    require_truth(triplets)
    candidates = Candidates.of(on_frames(predictions, truth), vocabulary)
    links = true_pairs(candidates.pairs, truth, check_subject=True)
    links = links.merge(triplets[["truth", "predicate"]].reset_index(names="triplet"))
    best_ranks = {}
    for constraint, affinity in PROTOCOLS if has_affinity(predictions) else WITHOUT_AFFINITY:
        ranks = candidates.ranks(constraint, affinity)[links["pair"], links["predicate"]]
        best = best_ranks[constraint, affinity] = np.full(len(triplets), UNRANKED, ranks.dtype)
        np.minimum.at(best, links["triplet"].to_numpy(), ranks)  # slow if it had to cast
    return tally(best_ranks, triplets, vocabulary)


def evaluate_listed(
    listed: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary
) -> Evaluation:
    """Score OUTSIDE_TRIPLETS, but not under `semi`, which would need bare probabilities."""
    triplets = true_triplets(truth, vocabulary)
    require_truth(triplets)
    return tally(listed_ranks(listed, triplets, truth, vocabulary), triplets, vocabulary)


def tally(best_ranks: BestRanks, triplets: pd.DataFrame, vocabulary: Vocabulary) -> Evaluation:
    frame = triplets.groupby(FRAME_KEY).ngroup().to_numpy()
    predicate = triplets["predicate"].to_numpy()
    object_class = vocabulary.class_indices(triplets["object_class"].tolist())
    objects = [*vocabulary.classes, NO_OBJECT]
    video, videos = triplets.groupby(FRAME_KEY)["video"].first().factorize()
    lengths = np.bincount(video)
    recall, by_predicate, by_object_class, by_video = [], [], [], []
    for (constraint, affinity), best_rank in best_ranks.items():
        for k in KS:
            key = {"constraint": constraint, "affinity": affinity, "k": k}
            hit = best_rank < k
            of_frames = 100 * np.bincount(frame, hit) / np.bincount(frame)
            of_predicates = _pooled(key, hit, predicate, vocabulary.predicates)
            figures = {
                "recall": of_frames.mean(),
                "mean_recall": of_predicates["recall"].fillna(0).mean(),
                "frames": len(of_frames),
            }
            recall.append(key | figures)
            by_predicate.append(of_predicates)
            by_object_class.append(_pooled(key, hit, object_class, objects))
            of_videos = {"frames": lengths, "recall": np.bincount(video, of_frames) / lengths}
            by_video.append(pd.DataFrame({**key, "video": videos, **of_videos}))
    of_classes = pd.concat(by_object_class)
    is_object = of_classes["name"].isin(vocabulary.object_classes) | (of_classes["truths"] > 0)
    return Evaluation(
        pd.DataFrame(recall),
        pd.concat(by_predicate, ignore_index=True),
        of_classes[is_object].reset_index(drop=True),
        pd.concat(by_video, ignore_index=True),
    )


def _pooled(
    key: dict[str, object], hit: NDArray[np.bool_], kind: NDArray[np.int64], names: Sequence[str]
) -> pd.DataFrame:
    """Each of `names`, which `kind` indexes, gets its hits over its truths, or NaN without any."""
    truths = np.bincount(kind, minlength=len(names))
    recall = 100 * np.bincount(kind, hit, len(names)) / np.where(truths, truths, np.nan)
    return pd.DataFrame({**key, "name": names, "truths": truths, "recall": recall})
