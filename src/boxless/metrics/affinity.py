"""This module measures how well affinity separates the pairs that interact from the rest."""

import numpy as np
import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.metrics.matching import is_true, require_truth
from boxless.metrics.ranking import has_affinity
from boxless.tables import on_frames
from boxless.vocabulary import Vocabulary

BINS = 20


def affinity_histogram(
    predictions: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary
) -> pd.DataFrame:
    """It counts `interacting` and `other` pairs on the truth's frames, from `lower` to `upper`."""
    if len(predictions) and not has_affinity(predictions):
        raise BoxlessError(
            "This model has no affinity to plot, since it was trained without PALS. "
            "Ask for the histogram of a variant that has it, such as sttran_full."
        )
    require_truth(truth)
    pairs = on_frames(predictions, truth)
    interacts = is_true(pairs, truth, vocabulary)
    affinity, edges = pairs["affinity"].to_numpy(np.float64), np.linspace(0, 1, BINS + 1)
    return pd.DataFrame(
        {
            "lower": edges[:-1],
            "upper": edges[1:],
            "interacting": np.histogram(affinity[interacts], edges)[0],
            "other": np.histogram(affinity[~interacts], edges)[0],
        }
    )
