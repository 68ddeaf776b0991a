"""Decisions and verdicts as sentences. Rows are named tuples of `LabelRecords`' tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from boxless.scene_graphs.audit.verdicts import Verdict
from boxless.scene_graphs.labels.decision import Reason
from boxless.scene_graphs.settings import Thresholds


def decision_in_words(label: Any, candidates: Sequence[Any], thresholds: Thresholds) -> str:
    if not candidates:
        return f"The detector proposed no pair of {label.subject_class} and {label.object_class}."
    if label.reason == Reason.BY_CLASS:
        return "Matching by class takes every pair of the label's classes."
    if label.reason == Reason.TRUE_BOX:
        return "It took the pairs that lie on its true boxes."
    best = candidates[0]
    if np.isnan(best.reliability):
        return "No candidate lies on its true boxes."

    reliability = f"Reliability {_against(best.reliability, 'τ_r', thresholds.tau_r)}"
    score = _against(best.score, "τ_gs", thresholds.tau_gs)
    if label.reason == Reason.GROUNDED:
        return f"{reliability}, and its match's score {score}."
    if label.reason == Reason.ABSTAINED:
        return f"{reliability}, so the matcher abstained: its candidates teach nothing."
    if label.reason == Reason.FELL_BACK:
        return f"{reliability}, so it fell back to the free pairs of its classes."
    if _reaches(best.reliability, thresholds.tau_r) and not _reaches(best.score, thresholds.tau_gs):
        return f"{reliability}, but the best score {score}."
    return f"{reliability}, but other labels or the subject's score ruled out every pair it wanted."


def fate_in_words(candidate: Any, thresholds: Thresholds) -> str:
    if candidate.taken:
        return "taken"
    if len(candidate.labels):
        return f"went to label {candidate.labels[0]}"
    if candidate.reason == Reason.ABSTAINED:
        return "ignored"
    if _reaches(candidate.reliability, thresholds.tau_r) and not _reaches(
        candidate.score, thresholds.tau_gs
    ):
        return "below τ_gs"
    return "passed over"


def verdict_in_words(label: Any, candidates: Sequence[Any]) -> str:
    taken = [row for row in candidates if row.taken]
    wrong = sum(not row.true for row in taken)
    if label.verdict == Verdict.UNCHECKED:
        return "This frame has no true boxes to check it by."
    if label.verdict == Verdict.MISSED:
        return "A candidate lies on a true pair, and was not taken."
    if label.verdict == Verdict.UNDETECTED:
        return "The detector missed the true pair, so there was nothing right to take."
    if label.verdict == Verdict.RIGHT:
        if any(row.own for row in taken):
            return "It took the true pair."
        return "It took a true pair of its classes, though another label's."
    if wrong < len(taken):
        return f"It took {len(taken)} pairs, {wrong} of them wrongly."
    if label.detected:
        return "It took a wrong pair, though a candidate is true."
    return "It took a wrong pair: the detector missed the true one."


def _reaches(value: float, threshold: float) -> bool:
    return bool(np.float32(value) >= np.float32(threshold))  # as `Assignment` compares them


def _against(value: float, name: str, threshold: float) -> str:
    reaches = _reaches(value, threshold)
    # Enough digits that no value reads as on the wrong side of its threshold.
    digits = next((n for n in range(2, 9) if (round(value, n) >= threshold) == reaches), 9)
    return f"{value:.{digits}f} {'reaches' if reaches else 'is below'} {name} = {threshold:g}"
