"""Precision without true boxes, from a person's answers about a random sample of matches.

The sample is of the matcher's own matches, before any correction, and only a review's answers
count. People correct the mistakes that they have seen, so any other sample would flatter.
"""

import hashlib
from math import nan, sqrt

import pandas as pd

from boxless.core.boxes import BOXES
from boxless.grounding.candidates import CLASS_KEY
from boxless.scene_graphs.corrections.applying import SAME_PAIR_IOU, best_fits
from boxless.tables import FRAME_KEY, PAIR_KEY, POSITIVE
from boxless.vocabulary import Vocabulary

CONFIDENCE, Z = 0.95, 1.959964
AS_SHOWN = [*CLASS_KEY, *BOXES]  # an answer holds for every pair that has the boxes it was shown


def review_queue(
    uncorrected: pd.DataFrame, corrections: pd.DataFrame, vocabulary: Vocabulary, seed: int = 0
) -> pd.DataFrame:
    """Put the matches of a PARTITION in a random order, each with its `answer` if it has one.

    Each match draws its own lot, so other thresholds keep the order of those that they share.
    """
    matches = uncorrected[uncorrected.partition == POSITIVE]
    lots = [
        hashlib.sha256("/".join(map(str, (seed, *key))).encode()).hexdigest()
        for key in matches[PAIR_KEY].itertuples(index=False)
    ]
    answers = corrections[corrections.review].reset_index(drop=True)
    fits = best_fits(answers, uncorrected, vocabulary, SAME_PAIR_IOU)
    answers = answers[[*FRAME_KEY, "verdict"]].join(fits[["subject", "object"]], how="inner")
    answers = answers.merge(uncorrected, on=PAIR_KEY).drop_duplicates(AS_SHOWN, keep="last")
    answers = answers[AS_SHOWN].assign(answer=answers.verdict)
    queue = matches.assign(lot=lots).merge(answers, how="left", on=AS_SHOWN)
    return queue.sort_values("lot", ignore_index=True)


def reviewed_precision(queue: pd.DataFrame) -> dict[str, float]:
    """Only the answers before the first gap count, since later ones may have been picked."""
    sample = queue.answer[queue.answer.notna().cummin()]
    right, reviewed = int((sample == "right").sum()), len(sample)
    lower, upper = interval(right, reviewed, len(queue)) if reviewed else (nan, nan)
    return {
        "matches": len(queue),
        "reviewed": reviewed,
        "right": right,
        "precision": right / reviewed if reviewed else nan,
        "lower": lower,
        "upper": upper,
        "confidence": CONFIDENCE,
    }


def interval(right: int, reviewed: int, matches: int) -> tuple[float, float]:
    """Give Wilson's interval, corrected for continuity and a finite population, like review.js."""
    if reviewed == matches:
        return right / reviewed, right / reviewed
    spread = Z**2 * (matches - reviewed) / (matches - 1) / reviewed

    def bound(side: int) -> float:
        share = min(max((right + side / 2) / reviewed, 0), 1)
        reach = sqrt(spread * share * (1 - share) + spread**2 / 4)
        return (share + spread / 2 + side * reach) / (1 + spread)

    return bound(-1), bound(1)
