"""All that is stored about one experiment's pseudo-labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.audit.verdicts import judged_candidates, judged_labels
from boxless.scene_graphs.matching.attention_table import ATTENTION
from boxless.scene_graphs.settings import Thresholds
from boxless.storage.tables import (
    DECISIONS,
    EVIDENCE,
    PAIR_KEY,
    PARTITION,
    PICTURES,
    TRUTH,
    on_frames,
)

TABLES = {
    "decisions": DECISIONS,
    "partition": PARTITION,
    "evidence": EVIDENCE,
    "attention": ATTENTION,
    "truth_train": TRUTH,
    "pictures": PICTURES,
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

    @classmethod
    def read(cls, files: RecordFiles, thresholds: Thresholds) -> Self:
        tables = {name: table.read(getattr(files, name)) for name, table in TABLES.items()}
        return cls(**tables, vocabulary=Vocabulary.read(files.vocabulary), thresholds=thresholds)

    def on_frames(self, frames: pd.DataFrame) -> Self:
        tables: dict[str, Any] = {name: on_frames(getattr(self, name), frames) for name in TABLES}
        return replace(self, **tables)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """`judged_candidates` with their evidence."""
        rows = judged_candidates(self.decisions, self.partition, self.truth_train, self.vocabulary)
        return rows.merge(self.evidence, how="left", on=[*PAIR_KEY, "label"])

    @cached_property
    def labels(self) -> pd.DataFrame:
        return judged_labels(self.decisions, self.candidates, self.truth_train)
