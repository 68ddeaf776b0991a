"""Each candidate and each label, judged by boxes that no matcher saw."""

from enum import StrEnum

import numpy as np
import pandas as pd

from boxless.grounding.candidates import candidates_of
from boxless.metrics.matching import is_own, is_true, judges_subject, pair_overlaps
from boxless.tables import FRAME_KEY, LABEL_KEY, PAIR_KEY, PAIRS, among
from boxless.vocabulary import Vocabulary


class Verdict(StrEnum):
    """A label gets one of these verdicts. The mistakes are listed first."""

    WRONG = "wrong"  # it took a pair that is not true
    MISSED = "missed"  # it took nothing, though a candidate is true
    UNDETECTED = "undetected"  # it took nothing, and no candidate is true
    RIGHT = "right"
    UNCHECKED = "unchecked"  # its frame has no true boxes


def judged_pairs(pairs: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    """Add the columns `checked` (the frame has truth) and `true` (it is a true positive)."""
    checked = among(pairs, truth, FRAME_KEY)
    return pairs.assign(checked=checked, true=is_true(pairs, truth, vocabulary))


def judged_candidates(
    decisions: pd.DataFrame, partition: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary
) -> pd.DataFrame:
    """Give a row for each label and each pair of its classes, judged by `judged_pairs`.

    `labels` are all that took the pair, `taken` says whether this one did, and `own` whether the
    pair lies on this very label's true boxes. `iou` is with the nearest true pair of its classes.
    """
    rows = candidates_of(decisions, partition[[*PAIRS.columns, "labels"]])
    takers = partition[[*PAIR_KEY, "labels"]].explode("labels").dropna()
    takers = takers.assign(label=takers["labels"].astype("int32"))
    taken, own = among(rows, takers, [*PAIR_KEY, "label"]), is_own(rows, truth, vocabulary)
    links = pair_overlaps(
        rows, truth, check_subject=judges_subject(truth, vocabulary), inclusive=True
    )
    nearest = links.groupby("pair")["iou"].max()
    return judged_pairs(rows, truth, vocabulary).assign(taken=taken, own=own, iou=nearest)


def judged_labels(
    decisions: pd.DataFrame, candidates: pd.DataFrame, truth: pd.DataFrame
) -> pd.DataFrame:
    """Add to DECISIONS a `verdict`, and `detected` where some candidate is true."""
    detected = among(decisions, candidates[candidates.true], LABEL_KEY)
    mistakes = candidates[candidates.taken & ~candidates.true]
    cases = {
        Verdict.UNCHECKED: ~among(decisions, truth, FRAME_KEY),
        Verdict.WRONG: among(decisions, mistakes, LABEL_KEY),
        Verdict.RIGHT: decisions.matches.to_numpy() > 0,
        Verdict.MISSED: detected,
    }
    verdict = np.select(list(cases.values()), list(cases), Verdict.UNDETECTED)
    return decisions.assign(verdict=verdict, detected=detected)
