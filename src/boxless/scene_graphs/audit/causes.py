"""What was left out of training, traced back to the labels that took nothing."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from boxless.grounding.candidates import CLASS_KEY
from boxless.scene_graphs.labels.decision import Reason
from boxless.tables import FRAME_KEY, among, off_frames
from boxless.vocabulary import NO_OBJECT, sentence

logger = logging.getLogger(__name__)

MANY_LOST = 0.25  # of the labels
MOST_CAUSES = 5
CAUSES = {
    Reason.ABSTAINED: "the matcher abstained, since its reliability was below τ_r",
    Reason.REJECTED: "the matcher rejected every candidate",
    Reason.RULED_OUT: "corrections ruled out every candidate",
    Reason.NONE_FITS: "the pair that a correction says is right is not in the picture",
}


def missing_box(label: Any, detected: Sequence[str]) -> str:
    """Say which box a label with no candidate lacks, given the classes of its frame's boxes."""
    subject, object_ = label.subject_class, label.object_class
    lacks_object = object_ not in (*detected, NO_OBJECT)
    if subject not in detected and lacks_object:
        names = " and no ".join(dict.fromkeys([subject, object_]))
        return f"both boxes are missing, since no {names} was detected"
    if subject not in detected:
        return f"the subject is missing, since no {subject} was detected"
    if lacks_object:
        return f"the object is missing, since no {object_} was detected"
    if subject == object_ and detected.count(subject) == 1:
        return f"one box is missing, since only one {subject} was detected"
    return f"the subject is missing, since no {subject} is among the frame's surest subjects"


def log_lost_labels(decisions: pd.DataFrame, detections: pd.DataFrame) -> None:
    """Count the labels that took nothing by their cause, as a warning if they are many.

    `detections` need cover only the frames of those labels.
    """
    lost = decisions[decisions.matches == 0]
    if lost.empty:
        return
    causes = Counter(_causes(lost, detections)).most_common()
    lines = [f"{len(lost):,} of {len(decisions):,} labels took no pair, and so teach nothing:"]
    lines += [f"  {count:,}: {cause}" for cause, count in causes[:MOST_CAUSES]]
    if rest := sum(count for _, count in causes[MOST_CAUSES:]):
        lines.append(f"  {rest:,}: other causes, which the report lists")
    if (lost.reason == Reason.NO_CANDIDATE).any():
        lines.append("Draw the missing boxes in the report, or use a detector that finds them.")
    if lost.reason.isin([Reason.ABSTAINED, Reason.REJECTED]).any():
        lines.append("Mark the right pairs in the report, or lower ram.tau_r or ram.tau_gs.")
    is_many = len(lost) >= MANY_LOST * len(decisions)
    logger.log(logging.WARNING if is_many else logging.INFO, "%s", "\n".join(lines))


def left_out(
    exclusions: pd.DataFrame, decisions: pd.DataFrame, detections: pd.DataFrame
) -> pd.DataFrame:
    """The result has the frames of these EXCLUSIONS, and the labels that took nothing on others.

    Each has the nearest labelled frame as `origin`, and a better `reason` if there is one.
    `detections` need cover only the frames of labels that took nothing.
    """
    labels = decisions[decisions.matches == 0]
    labels = labels.assign(cause=_causes(labels, detections), origin=labels.frame)
    barren = off_frames(labels, decisions[decisions.matches > 0])
    causes = barren.groupby(["video", "origin"]).cause.agg(lambda own: "; ".join(sorted(set(own))))

    labelled = decisions[FRAME_KEY].drop_duplicates().assign(origin=decisions.frame)
    exclusions, labelled = exclusions.sort_values("frame"), labelled.sort_values("frame")
    rows = pd.merge_asof(exclusions, labelled, on="frame", by="video", direction="nearest")
    known = causes.to_dict()  # since pandas cannot join two empty tables on text
    reasons = [str(known.get((row.video, row.origin), row.reason)) for row in rows.itertuples()]
    return _with_labels(rows.assign(reason=reasons), labels)


def left_out_by_truth(
    exclusions: pd.DataFrame, decisions: pd.DataFrame, weak_labels: pd.DataFrame
) -> pd.DataFrame:
    """This is `left_out` for a supervised experiment, which takes its labels from true boxes."""
    unmatched = decisions[decisions.matches == 0].assign(cause="no pair overlaps its true one")
    unboxed = weak_labels[~among(weak_labels, decisions, CLASS_KEY)]
    return _with_labels(exclusions, pd.concat([unmatched, unboxed.assign(cause="it has no boxes")]))


def _with_labels(frames: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """A frame that is left out whole stands for its labels."""
    labels = off_frames(labels, frames)
    triplets = labels[["subject_class", "predicates", "object_class"]].itertuples(index=False)
    words = [sentence(subject, ", ".join(names), object_) for subject, names, object_ in triplets]
    rows = labels[FRAME_KEY].assign(label=words, reason=labels.cause, origin=labels.frame)
    return pd.concat([frames, rows]).sort_values(FRAME_KEY, ignore_index=True)


def _causes(labels: pd.DataFrame, detections: pd.DataFrame) -> list[str]:
    """Say why each of these DECISIONS took nothing."""
    found = detections.groupby(FRAME_KEY).class_name.agg(list).to_dict()
    rows: Iterable[Any] = labels.itertuples()
    return [
        missing_box(label, found.get((label.video, label.frame), []))
        if label.reason == Reason.NO_CANDIDATE
        else CAUSES.get(label.reason, "it took no pair")
        for label in rows
    ]
