"""Decisions and verdicts as sentences. Rows are named tuples of `LabelRecords`' tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from boxless.core.boxes import BOXES, distances
from boxless.scene_graphs.audit.causes import missing_box
from boxless.scene_graphs.audit.verdicts import Verdict
from boxless.scene_graphs.corrections.applying import IN_WORDS
from boxless.scene_graphs.labels.decision import BY_CORRECTION, Reason
from boxless.scene_graphs.settings import Thresholds

VERDICT_MEANINGS = {
    Verdict.WRONG: "It took a pair that is not true.",
    Verdict.MISSED: "It took nothing, though a candidate is true.",
    Verdict.UNDETECTED: "It took nothing, and no candidate is true.",
    Verdict.RIGHT: "It took only true pairs.",
    Verdict.UNCHECKED: "Its frame has no true boxes.",
}
REASON_MEANINGS = {
    Reason.GROUNDED: "The matcher was reliable enough, and the label took its best free pair.",
    Reason.FELL_BACK: "The matcher was unreliable, so it took the free pairs of its classes.",
    Reason.ABSTAINED: "The matcher was unreliable, so its candidates are left out of training.",
    Reason.REJECTED: "No pair that was still free had a high enough score.",
    Reason.NO_CANDIDATE: "The detector proposed no pair of its classes.",
    Reason.BY_CLASS: "Matching by class takes every pair of the label's classes.",
    Reason.TRUE_BOX: "It took the pairs that lie on its true boxes.",
    Reason.CORRECTED: "It took what a correction says is right.",
    Reason.ADDED: "It took a pair that the detector missed, and a correction added.",
    Reason.RULED_OUT: "Corrections say that all its candidates are wrong.",
    Reason.LEFT_BY_CORRECTIONS: "It took every pair of its classes that the corrections left.",
    Reason.NONE_FITS: "The pair that a correction says is right is not in its picture.",
}


def decision_in_words(
    label: Any, candidates: Sequence[Any], detections: Sequence[Any], thresholds: Thresholds
) -> str:
    """The `candidates` taken come first, then the best. Without any, the `detections` say why."""
    if not candidates:
        return f"It has no pair: {missing_box(label, [row.class_name for row in detections])}."
    if label.reason in (Reason.BY_CLASS, Reason.TRUE_BOX, *BY_CORRECTION):
        return REASON_MEANINGS[label.reason]
    best = next(row for row in candidates if not _is_ruled_out(row))
    if np.isnan(best.reliability):
        if hasattr(best, "ruled_out"):
            return "Corrections gave its candidates to other labels."
        return "No candidate lies on its true boxes."

    reliability = f"Reliability {_against(best.reliability, 'τ_r', thresholds.tau_r)}"
    score = _against(best.score, "τ_gs", thresholds.tau_gs)
    if label.reason == Reason.GROUNDED:
        return f"{reliability}, and its match's score {score}. {_why_won(candidates, thresholds)}"
    if label.reason == Reason.ABSTAINED:
        return f"{reliability}, so the matcher abstained: its candidates teach nothing."
    if label.reason == Reason.FELL_BACK:
        return f"{reliability}, so it fell back to the free pairs of its classes."
    if _scores_too_low(best, thresholds):
        return f"{reliability}, but the best score {score}."
    return f"{reliability}, but other labels or the subject's score ruled out every pair it wanted."


def _why_won(candidates: Sequence[Any], thresholds: Thresholds) -> str:
    """Compare the first candidate with its best rival, by what holds for every matcher."""
    won, rival = candidates[0], next((row for row in candidates if not row.taken), None)
    if rival is None:
        alone = len(candidates) == 1
        return "No other pair has its classes." if alone else "All its candidates score alike."
    ours, theirs = _pair_name(won), _pair_name(rival)
    if rival.score < won.score:
        scores = " against ".join(_told_apart(won.score, rival.score))
        return f"{ours} outscored {theirs}, by {scores}.{_differences(won, rival)}"
    lead = f"{theirs} scored {'higher' if rival.score > won.score else 'the same'}, but"
    if _is_ruled_out(rival):
        return f"{lead} a correction ruled it out."
    if len(rival.labels):
        return f"{lead} went to label {rival.labels[0]}."
    if rival.subject != won.subject and _reaches(won.subject_reliability, thresholds.tau_r):
        if rival.subject_score < won.subject_score:
            scores = " against ".join(_told_apart(won.subject_score, rival.subject_score))
            return f"{lead} subject {won.subject} fits the label better, by {scores}."
        if rival.subject_score > won.subject_score:
            return f"{lead} its subject was left for another label of the same words."
    return f"{lead} a tie goes to the lower numbers."


def _differences(won: Any, rival: Any) -> str:
    """State how two pairs differ. A matcher need not have weighed any of it."""
    facts = []
    for role in ("subject",) if won.subject == won.object else ("subject", "object"):
        ours, theirs = (round(getattr(row, f"{role}_confidence"), 2) for row in (won, rival))
        if ours != theirs:
            degree = "more" if ours > theirs else "less"
            facts.append(
                f"The detector is {degree} sure of its {role} ({ours:.2f} against {theirs:.2f})."
            )
    boxes = np.array([[getattr(row, corner) for corner in BOXES] for row in (won, rival)])
    ours, theirs = distances(boxes[:, :4], boxes[:, 4:]).round(1)
    if ours != theirs:
        facts.append(f"Its boxes lie {'closer together' if ours < theirs else 'further apart'}.")
    return "".join(f" {fact}" for fact in facts)


def _pair_name(row: Any) -> str:
    return f"{row.subject} alone" if row.subject == row.object else f"{row.subject} → {row.object}"


def _told_apart(first: float, second: float) -> tuple[str, str]:
    digits = next((n for n in range(2, 9) if round(first, n) != round(second, n)), 9)
    return f"{first:.{digits}f}", f"{second:.{digits}f}"


def fate_in_words(candidate: Any, thresholds: Thresholds) -> str:
    if candidate.taken:
        if getattr(candidate, "pinned", False):
            return "added" if candidate.added else "pinned"
        return "taken"
    if _is_ruled_out(candidate):
        return "ruled out"
    if len(candidate.labels):
        return f"went to label {candidate.labels[0]}"
    if candidate.reason == Reason.ABSTAINED:
        return "ignored"
    return "below τ_gs" if _scores_too_low(candidate, thresholds) else "passed over"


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


def correction_in_words(row: Any) -> str:
    """Say what a row of `Applied.rows` did."""
    pair = _pair_name(row) if pd.notna(row.subject) else "a pair"
    return f"Row {row.row} calls {pair} {row.verdict}. It {IN_WORDS[row.effect]}."


def _is_ruled_out(candidate: Any) -> bool:
    return getattr(candidate, "ruled_out", False)  # evidence has no flags without corrections


def _scores_too_low(row: Any, thresholds: Thresholds) -> bool:
    is_reliable = _reaches(row.reliability, thresholds.tau_r)
    return is_reliable and not _reaches(row.score, thresholds.tau_gs)


def _reaches(value: float, threshold: float) -> bool:
    return bool(np.float32(value) >= np.float32(threshold))  # as `Assignment` compares them


def _against(value: float, name: str, threshold: float) -> str:
    reaches = _reaches(value, threshold)
    # Enough digits that no value reads as on the wrong side of its threshold.
    digits = next((n for n in range(2, 9) if (round(value, n) >= threshold) == reaches), 9)
    return f"{value:.{digits}f} {'reaches' if reaches else 'is below'} {name} = {threshold:g}"
