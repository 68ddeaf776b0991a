"""Why frames were left out of training, traced back to the labels that took nothing."""

from typing import Any

import pandas as pd

from boxless.scene_graphs.labels.decision import Reason
from boxless.storage.tables import FRAME_KEY, among

CAUSES = {
    Reason.ABSTAINED: "the matcher abstained, since its reliability was below τ_r",
    Reason.REJECTED: "the matcher rejected every candidate",
    Reason.RULED_OUT: "corrections ruled out every candidate",
    Reason.NONE_FITS: "no candidate fits the pair that a correction says is right",
}


def unmatched_labels(decisions: pd.DataFrame) -> pd.DataFrame:
    """The DECISIONS of frames on which no label took a pair."""
    return decisions[decisions.groupby(FRAME_KEY).matches.transform("sum") == 0]


def with_causes(
    exclusions: pd.DataFrame, decisions: pd.DataFrame, detections: pd.DataFrame
) -> pd.DataFrame:
    """EXCLUSIONS with the nearest labelled frame as `origin`, and a better `reason` if it has one.

    `detections` need cover only the frames of `unmatched_labels`.
    """
    labels = unmatched_labels(decisions)
    for role in ("subject", "object"):
        classes = labels[FRAME_KEY].assign(class_name=labels[f"{role}_class"])
        is_detected = among(classes, detections, [*FRAME_KEY, "class_name"])
        labels = labels.assign(**{f"has_{role}": is_detected})
    labels = labels.assign(cause=list(map(_cause, labels.itertuples())), origin=labels.frame)
    causes = labels.groupby(["video", "origin"]).cause.agg(lambda own: "; ".join(sorted(set(own))))

    labelled = decisions[FRAME_KEY].drop_duplicates().assign(origin=decisions.frame)
    ordered = (table.sort_values("frame") for table in (exclusions, labelled))
    rows = pd.merge_asof(next(ordered), next(ordered), on="frame", by="video", direction="nearest")
    rows = rows.join(causes, on=["video", "origin"])
    return rows.assign(reason=rows.cause.fillna(rows.reason)).sort_values(FRAME_KEY)


def _cause(label: Any) -> str:
    if label.reason != Reason.NO_CANDIDATE:
        return CAUSES[label.reason]
    found = {label.subject_class: label.has_subject, label.object_class: label.has_object}
    if missing := [name for name, is_found in found.items() if not is_found]:
        return f"no {' and no '.join(missing)} was detected"
    return f"no detected {label.subject_class} was paired with a {label.object_class}"
