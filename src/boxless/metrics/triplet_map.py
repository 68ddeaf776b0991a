"""VidHOI's own metric is 11-point average precision, averaged over triplet classes."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.metrics.average_precision import eleven_point_ap
from boxless.metrics.matching import MIN_IOU, pair_overlaps, require_truth
from boxless.metrics.ranking import Candidates, has_affinity, true_triplets
from boxless.tables import on_frames
from boxless.vocabulary import Vocabulary

TRIPLETS_PER_FRAME = 100
RARE_BELOW = 25  # instances in the training split


def triplet_map(
    predictions: pd.DataFrame,
    truth: pd.DataFrame,
    vocabulary: Vocabulary,
    training_truth: pd.DataFrame,
) -> pd.DataFrame:
    """Rows have `affinity`, `subset` (full, rare, non-rare), `map` in percent, `triplet_classes`.

    The classes are the (subject class, predicate, object class) that occur in `truth`.
    """
    triplets = true_triplets(truth, vocabulary)
    require_truth(triplets)
    truths = _instances(triplets, vocabulary)
    trained_on = _instances(true_triplets(training_truth, vocabulary), vocabulary)
    rare = trained_on.reindex(truths.index, fill_value=0).to_numpy() < RARE_BELOW
    subsets = {"full": np.ones_like(rare), "rare": rare, "non-rare": ~rare}
    candidates = Candidates.of(on_frames(predictions, truth), vocabulary)
    nearest = _nearest_truths(candidates.pairs, truth, triplets)

    rows = []
    for affinity in (False, True) if has_affinity(predictions) else (False,):
        ranked = _ranked(candidates, affinity).merge(nearest, how="left", on=["pair", "predicate"])
        hit = (ranked["truth"].notna() & ~ranked.duplicated(["truth", "predicate"])).to_numpy()
        places = ranked.groupby("triplet_class").indices
        precisions = pd.Series(
            eleven_point_ap(hit[places.get(kind, [])], count) for kind, count in truths.items()
        )
        rows += [
            (affinity, subset, 100 * precisions[chosen].mean(), chosen.sum())
            for subset, chosen in subsets.items()
        ]
    return pd.DataFrame(rows, columns=["affinity", "subset", "map", "triplet_classes"])


def _class_offsets(pairs: pd.DataFrame, vocabulary: Vocabulary) -> NDArray[np.int64]:
    """Each of these numbers [N], plus a predicate's place, names a triplet class."""
    subjects = vocabulary.class_indices(pairs["subject_class"].tolist())
    objects = vocabulary.class_indices(pairs["object_class"].tolist())
    return (subjects * (len(vocabulary.classes) + 1) + objects) * len(vocabulary.predicates)


def _instances(triplets: pd.DataFrame, vocabulary: Vocabulary) -> "pd.Series[int]":
    return (triplets["predicate"] + _class_offsets(triplets, vocabulary)).value_counts()


def _nearest_truths(
    pairs: pd.DataFrame, truth: pd.DataFrame, triplets: pd.DataFrame
) -> pd.DataFrame:
    """Each `pair` and `predicate` may claim one `truth`: the one that it overlaps most."""
    links = pair_overlaps(pairs, truth, check_subject=True, inclusive=False)
    links = links[links["iou"] >= MIN_IOU].merge(triplets[["truth", "predicate"]])
    links = links.sort_values("iou", ascending=False, kind="stable")
    return links.drop_duplicates(["pair", "predicate"])[["pair", "predicate", "truth"]]


def _ranked(candidates: Candidates, affinity: bool) -> pd.DataFrame:
    """Each frame's best give their `pair`, `predicate` and `triplet_class`, highest score first."""
    pair, predicate = (candidates.ranks("no", affinity) < TRIPLETS_PER_FRAME).nonzero()
    scores = candidates.probabilities[pair, predicate] * candidates.weights(affinity)[pair]
    kind = _class_offsets(candidates.pairs, candidates.vocabulary)[pair] + predicate
    rows = pd.DataFrame({"pair": pair, "predicate": predicate, "triplet_class": kind})
    return rows.iloc[(-scores).argsort(kind="stable")]
