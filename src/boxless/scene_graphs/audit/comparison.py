"""The labels on which two experiments differ."""

import numpy as np
import pandas as pd

from boxless.metrics.matching import MIN_IOU, pair_overlaps
from boxless.scene_graphs.audit.records import LabelRecords
from boxless.tables import LABEL_KEY


def differing(first: LabelRecords, second: LabelRecords, *, same_detector: bool) -> pd.DataFrame:
    """LABEL_KEY of those that took, in either, a pair that they did not take in the other.

    Two detectors never give the very same boxes, so theirs need only overlap as with the truth.
    """
    ours, theirs = (each.candidates[each.candidates.taken] for each in (first, second))
    links = pair_overlaps(ours, theirs, check_subject=True, inclusive=True)
    same_label = ours.label.to_numpy()[links["pair"]] == theirs.label.to_numpy()[links["truth"]]
    links = links[same_label & (links["iou"] >= (0.999 if same_detector else MIN_IOU))]
    alone = [
        rows.loc[~np.isin(np.arange(len(rows)), links[side]), LABEL_KEY]
        for rows, side in ((ours, "pair"), (theirs, "truth"))
    ]
    return pd.concat(alone).drop_duplicates(ignore_index=True)
