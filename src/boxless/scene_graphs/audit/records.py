"""All that is stored about one experiment's pseudo-labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from boxless.core.boxes import Floats
from boxless.core.settings import as_list
from boxless.detection.cache import read_detections
from boxless.grounding.attention_table import ATTENTION
from boxless.metrics.matching import MIN_IOU, pair_overlaps
from boxless.scene_graphs.audit.verdicts import judged_candidates, judged_labels
from boxless.scene_graphs.corrections.applying import Applied, apply_corrections
from boxless.scene_graphs.corrections.table import CORRECTIONS
from boxless.scene_graphs.labels.decision import Reason
from boxless.scene_graphs.labels.partition import Partition, partition_by_evidence
from boxless.scene_graphs.settings import Thresholds
from boxless.tables import (
    DECISIONS,
    DETECTIONS,
    EVIDENCE,
    LABEL_KEY,
    PAIR_KEY,
    PAIRS,
    PARTITION,
    PICTURES,
    TRUTH,
    WEAK_LABELS,
    on_frames,
)
from boxless.vocabulary import Vocabulary

TABLES = {
    "decisions": DECISIONS,
    "partition": PARTITION,
    "evidence": EVIDENCE,
    "attention": ATTENTION,
    "truth_train": TRUTH,
    "pictures": PICTURES,
    "corrections": CORRECTIONS,
}
SETTLED = [Reason.CORRECTED, Reason.ADDED, Reason.NONE_FITS, Reason.RULED_OUT, Reason.TRUE_BOX]


@dataclass(frozen=True)
class LabelRecords:
    decisions: pd.DataFrame
    partition: pd.DataFrame
    evidence: pd.DataFrame
    attention: pd.DataFrame
    truth_train: pd.DataFrame
    pictures: pd.DataFrame
    vocabulary: Vocabulary
    thresholds: Thresholds
    corrections: pd.DataFrame = field(default_factory=CORRECTIONS.from_rows)
    # Those of the frames on which a label took nothing.
    detections: pd.DataFrame = field(default_factory=DETECTIONS.from_rows)

    @classmethod
    def read(cls, files: Mapping[str, Any], thresholds: Thresholds) -> Self:
        """`files` names the `vocabulary`, the `proposals`, and one or more of each of TABLES."""
        tables = {key: table.read(map(Path, as_list(files[key]))) for key, table in TABLES.items()}
        lost = tables["decisions"].query("matches == 0")
        tables["detections"] = read_detections(files["proposals"], on=lost)
        return cls(
            **tables, vocabulary=Vocabulary.read(Path(files["vocabulary"])), thresholds=thresholds
        )

    def on_frames(self, frames: pd.DataFrame) -> Self:
        tables: dict[str, Any] = {name: on_frames(getattr(self, name), frames) for name in TABLES}
        return replace(self, **tables)

    def decided(self, evidence: pd.DataFrame, *, abstains: bool) -> Partition:
        """Apply the thresholds to `evidence`: the stored one, or that of `applied`."""
        return partition_by_evidence(*self._scene, evidence, self.thresholds, abstains=abstains)

    @cached_property
    def applied(self) -> Applied:
        return apply_corrections(self.corrections, self.evidence, *self._scene, self.vocabulary)

    @property
    def _scene(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.partition[PAIRS.columns], self.decisions[WEAK_LABELS.columns]

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """These are the `judged_candidates`, with their evidence."""
        rows = judged_candidates(self.decisions, self.partition, self.truth_train, self.vocabulary)
        # A pair that a correction added is a candidate of that correction's label alone.
        evidence, said = self.applied
        return rows.merge(evidence, how="inner" if len(said) else "left", on=[*PAIR_KEY, "label"])

    @cached_property
    def labels(self) -> pd.DataFrame:
        """These are the `judged_labels`, with their `doubt`."""
        labels = judged_labels(self.decisions, self.candidates, self.truth_train)
        return labels.assign(doubt=_doubts(self.decisions, self.candidates))


def _doubts(decisions: pd.DataFrame, candidates: pd.DataFrame) -> Floats:
    """A label's doubt is 1 − reliability × score of its best match, or 1 if it took nothing.

    Without scores, each of its n matches has a chance of 1/n. A label has no doubt if it has no
    candidate to choose, or if a person has already chosen. No true box bears on it.
    """
    taken = candidates[candidates.taken]
    chance = (taken.reliability * taken.score).fillna(1 / taken.matches)
    best = taken.assign(chance=chance).groupby(LABEL_KEY).chance.max().reset_index()
    chances = decisions[LABEL_KEY].merge(best, how="left", on=LABEL_KEY).chance.fillna(0)
    return np.where(decisions.reason.isin([*SETTLED, Reason.NO_CANDIDATE]), 0, 1 - chances)


def differing(first: LabelRecords, second: LabelRecords, *, same_detector: bool) -> pd.DataFrame:
    """Give the LABEL_KEY of each label that took a pair in only one of two experiments.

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
