"""A matcher: a label means the pair whose object is nearest to its subject."""

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from boxless import LabelledFrames, Matcher


class Nearest(Matcher, name="nearest"):
    version = 1

    reach: PositiveFloat = 0.5  # the distance, in picture widths, at which the score is a half

    def evidence(self, frames: LabelledFrames) -> pd.DataFrame:
        pairs = frames.candidates
        across = (pairs.object_x1 + pairs.object_x2 - pairs.subject_x1 - pairs.subject_x2) / 2
        down = (pairs.object_y1 + pairs.object_y2 - pairs.subject_y1 - pairs.subject_y2) / 2
        pairs = pairs.assign(score=1 / (1 + np.hypot(across, down) / pairs.width / self.reach))

        # A label is reliable when one of its candidates stands out.
        rivals = pairs.groupby(["video", "frame", "label"]).score
        return pairs.assign(reliability=rivals.transform("max") / rivals.transform("sum"))
