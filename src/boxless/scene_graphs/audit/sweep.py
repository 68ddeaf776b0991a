"""The quality of the pseudo-labels that other thresholds would give, from stored evidence."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import pandas as pd

from boxless.grounding.candidates import candidates_of, class_evidence
from boxless.metrics.label_quality import COLUMNS, figures, label_quality
from boxless.metrics.matching import judges_subject, true_pairs
from boxless.scene_graphs.labels.decision import Assignment, Reason
from boxless.scene_graphs.labels.partition import partition_by_class, partition_by_evidence
from boxless.scene_graphs.settings import Thresholds
from boxless.tables import PAIR_KEY, PAIRS, on_frames, pair_confidences
from boxless.vocabulary import Vocabulary

GRID = [step / 10 for step in range(10)]
SWEEP_COLUMNS = ["matcher", "tau_r", "tau_gs", "configured", *COLUMNS[1:]]


def threshold_sweep(
    assignment: Assignment,
    pairs: pd.DataFrame,
    weak_labels: pd.DataFrame,
    truth: pd.DataFrame,
    vocabulary: Vocabulary,
    configured: Thresholds,
    matcher: str,
) -> pd.DataFrame:
    """Score the labels at each point of the grid, and at the `configured` thresholds.

    Boxes are compared once, so that a point costs one decision and a few counts.
    """
    truth = on_frames(truth, weak_labels)
    candidates = assignment.evidence[PAIR_KEY].drop_duplicates().merge(pairs, on=PAIR_KEY)
    candidates = candidates.assign(position=np.arange(len(candidates)))
    pair_of_row = assignment.evidence.merge(candidates, on=PAIR_KEY, how="left").position.to_numpy()
    checked = on_frames(candidates, truth).position.to_numpy()
    links = true_pairs(candidates, truth, judges_subject(truth, vocabulary))

    rows = []
    for tau_r, tau_gs in product(
        sorted({*GRID, configured.tau_r}), sorted({*GRID, configured.tau_gs})
    ):
        thresholds = Thresholds(tau_r=tau_r, tau_gs=tau_gs)
        matched = np.zeros(len(candidates), bool)
        matched[pair_of_row[assignment.decide(thresholds).taken]] = True
        row = {"matcher": matcher, **dict(thresholds), "configured": thresholds == configured}
        row["matches"] = int(matched.sum())
        if len(truth):
            row |= figures(links[matched[links["pair"]]], int(matched[checked].sum()), len(truth))
        rows.append(row)
    return pd.DataFrame(rows, columns=SWEEP_COLUMNS)


def baselines(
    pairs: pd.DataFrame, weak_labels: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary
) -> pd.DataFrame:
    """Score two plain matchers: one takes every candidate, and one the most confident.

    The confidences compete as scores do, so two labels of the same classes take two pairs.
    """
    candidates = candidates_of(weak_labels, pairs)
    confidence = pair_confidences(candidates).astype(np.float32)
    evidence = class_evidence(candidates).assign(reliability=1.0, score=confidence)
    thresholds = Thresholds(tau_r=0, tau_gs=0)
    best = partition_by_evidence(pairs, weak_labels, evidence, thresholds, abstains=False)
    return quality_beside_class(best.pairs, weak_labels, truth, vocabulary, "most_confident")


def quality_beside_class(
    partition: pd.DataFrame,
    weak_labels: pd.DataFrame,
    truth: pd.DataFrame,
    vocabulary: Vocabulary,
    matcher: str,
    corrections: Mapping[str, int] | None = None,
) -> pd.DataFrame:
    """Score matching by class, and then a PARTITION. Its counts of `corrections` become columns."""
    detected = partition.loc[partition.reason != Reason.ADDED, PAIRS.columns]
    by_class = partition_by_class(detected, weak_labels).pairs
    rows = label_quality({"class": by_class, matcher: partition}, weak_labels, truth, vocabulary)
    counts = {name: [0] * (len(rows) - 1) + [n] for name, n in (corrections or {}).items()}
    return rows.assign(**counts)
