"""An experiment's recall tables, from the predictions of each of its seeds."""

from collections.abc import Iterable

import pandas as pd

from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.evaluation.recall import evaluate
from boxless.training.seeds import over_seeds


def recall_tables(
    runs: Iterable[tuple[int, pd.DataFrame]], truth: pd.DataFrame, vocabulary: Vocabulary
) -> dict[str, pd.DataFrame]:
    """`recall`, `by_seed`, `by_predicate` and `by_object_class`, of (seed, PREDICTIONS) runs."""
    scored = {seed: evaluate(predictions, truth, vocabulary) for seed, predictions in runs}
    each = scored.values()
    return {
        "recall": over_seeds([run.recall for run in each], ["recall", "mean_recall"]),
        "by_seed": pd.concat(run.recall.assign(seed=seed) for seed, run in scored.items()),
        "by_predicate": over_seeds([run.by_predicate for run in each], ["recall"]),
        "by_object_class": over_seeds([run.by_object_class for run in each], ["recall"]),
    }
