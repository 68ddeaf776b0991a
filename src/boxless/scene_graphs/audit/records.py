"""All that is stored about one experiment's pseudo-labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from boxless.grounding.attention_table import ATTENTION
from boxless.scene_graphs.audit.doubt import doubts
from boxless.scene_graphs.audit.verdicts import judged_candidates, judged_labels
from boxless.scene_graphs.corrections.applying import Applied, apply_corrections
from boxless.scene_graphs.corrections.table import CORRECTIONS
from boxless.scene_graphs.labels.partition import Partition, partition_by_evidence
from boxless.scene_graphs.settings import Thresholds
from boxless.tables import (
    DECISIONS,
    EVIDENCE,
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


@dataclass(frozen=True)
class RecordFiles:
    decisions: Path
    partition: Path
    evidence: list[Path]
    attention: list[Path]
    truth_train: Path
    pictures: list[Path]
    vocabulary: Path
    corrections: list[Path]  # one, or none

    @classmethod
    def named(cls, names: Mapping[str, str | list[str]]) -> Self:
        paths: dict[str, Any] = {
            key: list(map(Path, own)) if isinstance(own, list) else Path(own)
            for key, own in names.items()
        }
        return cls(**paths)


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

    @classmethod
    def read(cls, files: RecordFiles, thresholds: Thresholds) -> Self:
        tables = {name: table.read(getattr(files, name)) for name, table in TABLES.items()}
        return cls(**tables, vocabulary=Vocabulary.read(files.vocabulary), thresholds=thresholds)

    def on_frames(self, frames: pd.DataFrame) -> Self:
        tables: dict[str, Any] = {name: on_frames(getattr(self, name), frames) for name in TABLES}
        return replace(self, **tables)

    def decided(self, evidence: pd.DataFrame, *, abstains: bool) -> Partition:
        """What the thresholds make of `evidence`: the stored one, or that of `applied`."""
        return partition_by_evidence(*self._scene, evidence, self.thresholds, abstains=abstains)

    @cached_property
    def applied(self) -> Applied:
        return apply_corrections(self.corrections, self.evidence, *self._scene, self.vocabulary)

    @property
    def _scene(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.partition[PAIRS.columns], self.decisions[WEAK_LABELS.columns]

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """`judged_candidates` with their evidence."""
        rows = judged_candidates(self.decisions, self.partition, self.truth_train, self.vocabulary)
        return rows.merge(self.applied.evidence, how="left", on=[*PAIR_KEY, "label"])

    @cached_property
    def labels(self) -> pd.DataFrame:
        """`judged_labels` with their `doubt`."""
        labels = judged_labels(self.decisions, self.candidates, self.truth_train)
        return labels.assign(doubt=doubts(self.decisions, self.candidates))
