"""An experiment's pseudo-labels against the truth, beside those of matching by class."""

import pandas as pd

from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.evaluation.label_quality import label_quality
from boxless.scene_graphs.labels.partition import partition_by_class
from boxless.storage.tables import FRAME_KEY, PAIRS


def quality_beside_class(
    partition: pd.DataFrame,
    weak_labels: pd.DataFrame,
    truth: pd.DataFrame,
    vocabulary: Vocabulary,
    matcher: str,
) -> pd.DataFrame:
    partitions = {"class": partition_by_class(partition[PAIRS.columns], weak_labels).pairs}
    frames = weak_labels[FRAME_KEY].drop_duplicates()
    return pd.concat(
        label_quality(pairs, truth, frames, vocabulary, name)
        for name, pairs in (partitions | {matcher: partition}).items()
    )
