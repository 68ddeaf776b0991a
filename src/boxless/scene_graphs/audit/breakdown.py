"""Where the pseudo-labels are precise: by class, predicate, reason and distance."""

import pandas as pd

from boxless.scene_graphs.audit.verdicts import (
    Verdict,
    judged_candidates,
    judged_labels,
    judged_pairs,
)
from boxless.tables import PAIR_KEY, POSITIVE
from boxless.vocabulary import NO_OBJECT, Vocabulary

COUNTS = ["labels", "labels_detected", "matches", "checked_matches", "true_positives"]
BREAKDOWN_COLUMNS = ["by", "name", *COUNTS, "precision"]


def precision_breakdown(
    decisions: pd.DataFrame,
    partition: pd.DataFrame,
    training_pairs: pd.DataFrame,
    pairs: pd.DataFrame,
    truth: pd.DataFrame,
    vocabulary: Vocabulary,
) -> pd.DataFrame:
    """The result has BREAKDOWN_COLUMNS. A distance has no labels, and counts trained pairs."""
    candidates = judged_candidates(decisions, partition, truth, vocabulary)
    labels = judged_labels(decisions, candidates, truth)
    matches = judged_pairs(partition[partition.partition == POSITIVE], truth, vocabulary)
    carried = training_pairs[training_pairs.positive].merge(pairs, on=PAIR_KEY)
    carried = judged_pairs(carried.assign(distance=carried.offset.abs()), truth, vocabulary)
    parts = {
        "object_class": _by("object_class", labels, matches).rename({NO_OBJECT: "no object"}),
        "predicate": _by("predicates", labels.explode("predicates"), matches.explode("predicates")),
        "reason": _by("reason", labels, matches),
        "distance": _match_counts("distance", carried).rename(index=str),
    }
    rows = (
        pd.concat(parts, names=["by", "name"]).reset_index().astype(dict.fromkeys(COUNTS, "Int64"))
    )
    if (labels.verdict == Verdict.UNCHECKED).all():  # unknown is not zero
        rows["labels_detected"] = pd.NA
    rows["true_positives"] = rows.true_positives.where(rows.checked_matches > 0)
    precision = (rows.true_positives / rows.checked_matches).astype(float)
    return rows.assign(precision=precision)[BREAKDOWN_COLUMNS]


def _by(column: str, labels: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """Count the labels and matches for each value of `column`, the commonest first."""
    counts = labels.groupby(column).detected.agg(labels="size", labels_detected="sum")
    counts = counts.join(_match_counts(column, matches), how="outer").fillna(0)
    return counts.sort_values("labels", ascending=False, kind="stable")


def _match_counts(column: str, matches: pd.DataFrame) -> pd.DataFrame:
    return matches.groupby(column).agg(
        matches=("true", "size"), checked_matches=("checked", "sum"), true_positives=("true", "sum")
    )
