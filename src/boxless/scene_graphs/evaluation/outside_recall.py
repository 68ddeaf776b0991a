"""Recall of a list of triplets. Unlike our own models, another need not score every predicate."""

import numpy as np
import pandas as pd

from boxless.core.boxes import BOXES
from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.evaluation.matching import require_truth, true_pairs
from boxless.scene_graphs.evaluation.ranking import UNRANKED, true_triplets
from boxless.scene_graphs.evaluation.recall import KS, tally
from boxless.storage.tables import FRAME_KEY, on_frames
from boxless.training.seeds import over_seeds

PAIR = [*FRAME_KEY, "subject_class", "object_class", *BOXES]


def listed_recall(
    triplets: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary
) -> pd.DataFrame:
    """The rows of recall.csv for OUTSIDE_TRIPLETS. `semi` would need bare probabilities."""
    wanted = true_triplets(truth, vocabulary)
    require_truth(wanted)
    places = {name: place for place, name in enumerate(vocabulary.predicates)}
    groups = {name: group.name for group in vocabulary.groups for name in group.predicates}

    ranked = on_frames(triplets, truth).sort_values("score", ascending=False, kind="stable")
    ranked = ranked.assign(
        pair=ranked.groupby(PAIR).ngroup(),
        group=ranked["predicate"].map(groups),
        predicate=ranked["predicate"].map(places).fillna(-1).astype(np.int64),
    )
    best_ranks = {}
    for constraint, once in (("with", "group"), ("no", "predicate")):
        allowed = ranked.drop_duplicates(["pair", once])
        allowed = allowed.assign(rank=allowed.groupby(FRAME_KEY).cumcount())
        allowed = allowed[allowed["rank"] < max(KS)]
        links = true_pairs(allowed, truth, check_subject=True)
        links[["predicate", "rank"]] = allowed[["predicate", "rank"]].to_numpy()[links["pair"]]
        best = links.groupby(["truth", "predicate"], as_index=False)["rank"].min()
        ranks = wanted[["truth", "predicate"]].merge(best, how="left")["rank"].fillna(UNRANKED)
        best_ranks[constraint, False] = ranks.to_numpy(np.int32)
    return over_seeds([tally(best_ranks, wanted, vocabulary).recall], ["recall", "mean_recall"])
