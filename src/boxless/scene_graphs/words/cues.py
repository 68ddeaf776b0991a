"""A cue is a fit from which labels can learn more of a predicate than its own sentence says.

Whether someone sits shows in how little they fit "falling", whatever they sit on.
"""

import numpy as np

from boxless.core.boxes import Floats
from boxless.core.settings import Section


def cues_of(fits: Floats, predicate: int) -> Floats:
    """Pick one predicate's cues [N, 2 × (1 + predicates)] from the `WordsModel.fits` of N pairs."""
    _, spans, columns = fits.shape
    own = [predicate, *range(columns // 2, columns)]
    return fits[:, :, own].reshape(-1, spans * len(own))


class Weights(Section):
    """These turn a predicate's cues into what is added to the words' log-odds."""

    offset: float
    slopes: list[float]

    def added(self, cues: Floats) -> Floats:
        """Give the addition [N] for cues [N, C]."""
        return cues @ np.array(self.slopes, np.float32) + self.offset
