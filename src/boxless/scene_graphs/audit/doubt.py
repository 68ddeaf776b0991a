"""Which labels a person should look at first. No true box bears on it."""

import numpy as np
import pandas as pd

from boxless.core.boxes import Floats
from boxless.scene_graphs.labels.decision import Reason
from boxless.tables import LABEL_KEY

SETTLED = [Reason.CORRECTED, Reason.NONE_FITS, Reason.RULED_OUT, Reason.TRUE_BOX]


def doubts(decisions: pd.DataFrame, candidates: pd.DataFrame) -> Floats:
    """For each label, 1 − reliability × score of its best match, and so 1 if it took nothing.

    Without scores, each of its n matches has a chance of 1/n. A label has no doubt if it has no
    candidate to choose, or if a person has already chosen.
    """
    taken = candidates[candidates.taken]
    chance = (taken.reliability * taken.score).fillna(1 / taken.matches)
    best = taken.assign(chance=chance).groupby(LABEL_KEY).chance.max().reset_index()
    chances = decisions[LABEL_KEY].merge(best, how="left", on=LABEL_KEY).chance.fillna(0)
    return np.where(decisions.reason.isin([*SETTLED, Reason.NO_CANDIDATE]), 0, 1 - chances)
