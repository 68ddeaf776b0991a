"""What was left out of training, traced back to the labels that took nothing."""

from typing import Any

import pandas as pd

from boxless.grounding.candidates import CLASS_KEY
from boxless.scene_graphs.labels.decision import Reason
from boxless.tables import FRAME_KEY, among, off_frames

CAUSES = {
    Reason.ABSTAINED: "the matcher abstained, since its reliability was below τ_r",
    Reason.REJECTED: "the matcher rejected every candidate",
    Reason.RULED_OUT: "corrections ruled out every candidate",
    Reason.NONE_FITS: "no candidate fits the pair that a correction says is right",
}


def left_out(
    exclusions: pd.DataFrame, decisions: pd.DataFrame, detections: pd.DataFrame
) -> pd.DataFrame:
    """The result has the frames of these EXCLUSIONS, and the labels that took nothing on others.

    Each has the nearest labelled frame as `origin`, and a better `reason` if there is one.
    `detections` need cover only the frames of labels that took nothing.
    """
    labels = decisions[decisions.matches == 0]
    for role in ("subject", "object"):
        classes = labels[FRAME_KEY].assign(class_name=labels[f"{role}_class"])
        is_detected = among(classes, detections, [*FRAME_KEY, "class_name"])
        labels = labels.assign(**{f"has_{role}": is_detected})
    labels = labels.assign(cause=list(map(_cause, labels.itertuples())), origin=labels.frame)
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
    words = [f"{subject} {', '.join(names)} {object_}" for subject, names, object_ in triplets]
    rows = labels[FRAME_KEY].assign(label=words, reason=labels.cause, origin=labels.frame)
    return pd.concat([frames, rows]).sort_values(FRAME_KEY, ignore_index=True)


def _cause(label: Any) -> str:
    if label.reason != Reason.NO_CANDIDATE:
        return CAUSES.get(label.reason, "it took no pair")
    found = {label.subject_class: label.has_subject, label.object_class: label.has_object}
    if missing := [name for name, is_found in found.items() if not is_found]:
        return f"no {' and no '.join(missing)} was detected"
    return f"no detected {label.subject_class} was paired with a {label.object_class}"
