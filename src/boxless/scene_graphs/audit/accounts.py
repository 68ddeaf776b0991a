"""The story of one label, which the report's gallery and `boxless explain` both tell."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import floor, isnan
from operator import attrgetter
from pathlib import Path
from typing import Any

import pandas as pd

from boxless.core.boxes import Floats
from boxless.data.media.extraction import on_disk
from boxless.grounding.attention_table import attention_map
from boxless.grounding.candidates import CLASS_KEY
from boxless.metrics.matching import several_subjects
from boxless.scene_graphs.audit.drawn_boxes import DrawnBox, boxes_to_draw, unpaired_boxes
from boxless.scene_graphs.audit.records import LabelRecords
from boxless.scene_graphs.audit.wording import (
    correction_in_words,
    decision_in_words,
    fate_in_words,
    verdict_in_words,
)
from boxless.tables import FRAME_KEY, LABEL_KEY, on_frames


@dataclass(frozen=True)
class Candidate:
    subject: int  # the detections' numbers, which tag their boxes
    object: int
    score: float | None
    subject_score: float | None
    confidence: float  # the detector's, in the object
    taken: bool
    iou: float | None  # with the nearest true pair
    true: bool | None
    fate: str
    rows: list[int]  # of the corrections that fit it


@dataclass(frozen=True)
class Prompt:
    role: str
    text: str
    attention: Floats  # [h, w] in [0, 1], spanning the picture


@dataclass(frozen=True)
class Account:
    video: str
    frame: int
    label: int
    subject_class: str
    object_class: str
    predicates: list[str]
    reason: str
    verdict: str
    decision: str  # in words
    judgement: str  # in words
    corrections: list[str]  # in words
    doubt: float
    candidates: list[Candidate]  # those taken, then the best first
    drawn_boxes: list[DrawnBox]
    prompts: list[Prompt]  # the object's first
    picture: Path | None  # None for a frame that was skipped as unreadable

    @property
    def triplet(self) -> str:
        return " – ".join(
            filter(None, [self.subject_class, ", ".join(self.predicates), self.object_class])
        )


def accounts_of(labels: pd.DataFrame, records: LabelRecords) -> Iterator[Account]:
    """Yield the account of each of `labels`, which are rows of `records.labels`."""
    ranked = records.candidates.sort_values(
        ["taken", "score", "subject_score", "object_confidence"], ascending=False, kind="stable"
    )
    candidates_of = _lookup(LABEL_KEY, ranked, labels)
    attention_of = _lookup(LABEL_KEY, records.attention.sort_values("role"), labels)
    truths_of = _lookup(CLASS_KEY, records.truth_train, labels)
    pictures_of = _lookup(FRAME_KEY, on_disk(on_frames(records.pictures, labels)), labels)
    corrections_of = _lookup(CLASS_KEY, records.applied.rows, labels)
    detections_of = _lookup(FRAME_KEY, records.detections, labels)
    label: Any
    for label in labels.itertuples():
        rows, truths = candidates_of(label), truths_of(label)
        detections = [] if rows else detections_of(label)
        said = [row for row in corrections_of(label) if label.label in row.labels]
        yield Account(
            video=label.video,
            frame=label.frame,
            label=label.label,
            subject_class=label.subject_class,
            object_class=label.object_class,
            predicates=list(label.predicates),
            reason=label.reason,
            verdict=label.verdict,
            decision=decision_in_words(label, rows, detections, records.thresholds),
            judgement=verdict_in_words(label, rows),
            corrections=list(map(correction_in_words, said)),
            doubt=round(label.doubt, 4),
            candidates=[_candidate(row, said, records) for row in rows],
            drawn_boxes=[
                *unpaired_boxes(label, detections),
                *boxes_to_draw(rows, truths, true_subjects=several_subjects(records.vocabulary)),
            ],
            prompts=[
                Prompt(row.role, row.prompt, attention_map(row._asdict()))
                for row in attention_of(label)
            ],
            picture=next((Path(row.path) for row in pictures_of(label)), None),
        )


def _candidate(row: Any, corrections: list[Any], records: LabelRecords) -> Candidate:
    fitted = (each for each in corrections if pd.notna(each.subject))
    score, subject_score = (
        None if isnan(value) else round(value, 3) for value in (row.score, row.subject_score)
    )
    return Candidate(
        subject=row.subject,
        object=row.object,
        score=score,
        subject_score=subject_score,
        confidence=round(row.object_confidence, 3),
        taken=row.taken,
        fate=fate_in_words(row, records.thresholds),
        iou=None if isnan(row.iou) else floor(100 * row.iou) / 100,  # or 0.499 would read as true
        true=row.true if row.checked else None,
        rows=[
            each.row for each in fitted if (each.subject, each.object) == (row.subject, row.object)
        ],
    )


def _lookup(key: list[str], rows: pd.DataFrame, labels: pd.DataFrame) -> Callable[[Any], list[Any]]:
    """The result gives, for one of `labels`, the `rows` that share its `key`."""
    grouped, key_of = defaultdict(list), attrgetter(*key)
    for row in rows.merge(labels[key].drop_duplicates(), on=key).itertuples():
        grouped[key_of(row)].append(row)
    return lambda label: grouped[key_of(label)]
