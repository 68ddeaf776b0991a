"""The quality of the pseudo-labels that other thresholds would give, from stored evidence."""

from itertools import product
from math import nan

import numpy as np
import pandas as pd

from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.evaluation.label_quality import COLUMNS, f1, label_quality
from boxless.scene_graphs.evaluation.matching import true_pairs
from boxless.scene_graphs.labels.decision import Assignment
from boxless.scene_graphs.labels.partition import POSITIVE
from boxless.scene_graphs.matching.candidates import candidates_of, class_evidence
from boxless.scene_graphs.settings import Thresholds
from boxless.storage.tables import FRAME_KEY, PAIR_KEY, on_frames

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
    """A row of `label_quality` for each point of the grid, which `configured` joins.

    Boxes are compared once, so that a point costs one decision and a few counts.
    """
    truth = on_frames(truth, weak_labels)
    candidates = assignment.evidence[PAIR_KEY].drop_duplicates().merge(pairs, on=PAIR_KEY)
    candidates = candidates.assign(position=np.arange(len(candidates)))
    pair_of_row = assignment.evidence.merge(candidates, on=PAIR_KEY, how="left").position.to_numpy()
    checked = on_frames(candidates, truth).position.to_numpy()
    links = true_pairs(candidates, truth, check_subject=vocabulary.max_subjects > 1)
    linked_pair, linked_truth = links["pair"].to_numpy(), links["truth"].to_numpy()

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
            hit = matched[linked_pair]
            right, found = (len(np.unique(side[hit])) for side in (linked_pair, linked_truth))
            row |= _figures(right, int(matched[checked].sum()), found, len(truth))
        rows.append(row)
    return pd.DataFrame(rows, columns=SWEEP_COLUMNS)


def _figures(right: int, checked: int, found: int, truths: int) -> dict[str, float]:
    precision, recall = right / checked if checked else nan, found / truths
    return {
        "true_positives": right,
        "precision": precision,
        "recall": recall,
        "f1": f1(precision, recall),
        "recall_published": right / truths,
        "checked_matches": checked,
        "truths": truths,
    }


def baselines(
    pairs: pd.DataFrame, weak_labels: pd.DataFrame, truth: pd.DataFrame, vocabulary: Vocabulary
) -> pd.DataFrame:
    """`label_quality` of taking every candidate, and of taking the most confident one.

    The confidences compete as scores do, so two labels of the same classes take two pairs.
    """
    candidates = candidates_of(weak_labels, pairs)
    confidence = candidates.subject_confidence * candidates.object_confidence
    evidence = class_evidence(candidates).assign(reliability=1.0, score=confidence)
    assignment = Assignment(evidence, abstains=False)
    best = assignment.evidence[assignment.decide(Thresholds(tau_r=0, tau_gs=0)).taken]
    rows = []
    for name, taken in {"class": candidates, "most_confident": best}.items():
        matches = taken[PAIR_KEY].drop_duplicates().merge(pairs, on=PAIR_KEY)
        matches = matches.assign(partition=POSITIVE)
        rows.append(label_quality(matches, truth, weak_labels[FRAME_KEY], vocabulary, name))
    return pd.concat(rows, ignore_index=True)
