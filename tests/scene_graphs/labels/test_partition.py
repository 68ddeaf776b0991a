import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from places import TESTS
from scored_scenes import CUP, ELSEWHERE, RIGHT, pair, table, vocabulary

from boxless.grounding.attention_maps import fuse, grounding_scores, reliability
from boxless.grounding.candidates import candidates_of
from boxless.scene_graphs.labels.partition import partition_by_class, partition_by_evidence
from boxless.scene_graphs.labels.supervised import partition_by_truth, supervised_training_pairs
from boxless.scene_graphs.settings import Thresholds
from boxless.tables import EVIDENCE, FRAMES, PAIRS, TRUTH, WEAK_LABELS

GOLDEN = json.loads((TESTS / "golden/ram.json").read_bytes())["cases"]
CUPS = table(PAIRS, pair(), pair(), pair(), pair(object_class="ball"))
HOLD, WATCH = pair(predicates=["hold"]), pair(predicates=["watch"])


def decide(labels, pairs=CUPS, tau_r=0.3, abstains=False, **columns):
    labels = table(WEAK_LABELS, *labels)
    evidence = candidates_of(labels, pairs).assign(**columns).reindex(columns=EVIDENCE.columns)
    thresholds = Thresholds(tau_r=tau_r, tau_gs=0.2)
    return partition_by_evidence(pairs, labels, evidence, thresholds, abstains=abstains)


def predicates(partition):
    return [list(names) for names in partition.pairs.predicates]


@pytest.mark.golden
@pytest.mark.parametrize("case", GOLDEN, ids=lambda case: case["id"])
def test_selections_equal_the_published_codes(case):
    fused = fuse([np.array(level) for level in case["attention_levels"]])
    scores = grounding_scores(
        fused, np.array(case["boxes"]), (case["image_width"], case["image_height"])
    )
    pairs = table(PAIRS, *map(pair, case["boxes"]))
    for tau_r, expected in case["expected"]["selected_by_reliability_threshold"].items():
        if np.ptp(fused) < 1e-8:  # the published code calls a constant map reliable; we fall back
            expected = range(len(pairs))
        result = decide([HOLD], pairs, float(tau_r), reliability=reliability(fused), score=scores)
        assert np.flatnonzero(result.pairs.partition == "P+").tolist() == sorted(expected)


def test_a_reliable_label_takes_its_best_candidate_alone():
    result = decide([HOLD], reliability=0.7, score=[0.3, 0.6, 0.1], tau_r=0.7)
    assert result.pairs.partition.tolist() == ["P-", "P+", "P-", "P-"]
    assert result.pairs.reason.tolist() == [
        "outscored",
        "grounded",
        "outscored",
        "classes_not_labelled",
    ]
    assert result.labels[["reason", "matches"]].to_numpy().tolist() == [["grounded", 1]]


@pytest.mark.parametrize(
    ("evidence", "side", "reason"),
    [
        ({"reliability": 0.9, "score": 0.1}, "P-", "rejected"),
        ({"reliability": 0.1, "score": 0.1}, "P+", "fell_back_to_class"),
        ({"reliability": 0.1, "score": 0.9, "abstains": True}, "ignored", "abstained"),
        ({}, "P+", "matched_by_class"),
    ],
)
def test_what_becomes_of_a_label_without_a_clear_winner(evidence, side, reason):
    result = decide([HOLD, pair(object_class="kite")], **evidence)
    assert result.pairs.partition.tolist() == [side, side, side, "P-"]
    assert result.labels.reason.tolist() == [reason, "no_candidate"]


def test_two_labels_of_one_class_keep_their_own_predicates():
    result = decide([HOLD, WATCH], reliability=0.9, score=[0.5, 0.4, 0, 0.8, 0, 0])
    assert predicates(result) == [["watch"], ["hold"], [], []]


def test_a_label_that_falls_back_takes_only_what_is_left():
    result = decide([HOLD, WATCH], reliability=[0.1] * 3 + [0.9] * 3, score=[0.9, 0, 0, 0.3, 0, 0])
    assert predicates(result) == [["watch"], ["hold"], ["hold"], []]


@pytest.mark.parametrize(("subject_reliability", "taken"), [(0.9, [3]), (0.1, [1, 3])])
def test_the_subject_is_grounded_too(subject_reliability, taken):
    pairs = table(PAIRS, *(pair(subject=s, object=o) for s in (0, 1) for o in (2, 3)))
    subjects = {"subject_reliability": subject_reliability, "subject_score": [0.3, 0.3, 0.6, 0.6]}
    result = decide([HOLD], pairs, reliability=0.9, score=[0.3, 0.5, 0.3, 0.5], **subjects)
    assert np.flatnonzero(result.pairs.partition == "P+").tolist() == taken


@pytest.mark.parametrize(("second_subject", "subjects"), [(0.4, [0, 1]), (0.1, [1, 1])])
def test_twin_labels_take_a_subject_each_if_both_stand_out(second_subject, subjects):
    pairs = table(PAIRS, *(pair(subject=s, object=o) for s in (0, 1) for o in (2, 3)))
    scores = {"score": [0.3, 0.5] * 4, "subject_score": ([second_subject] * 2 + [0.6] * 2) * 2}
    result = decide([HOLD, HOLD], pairs, reliability=0.9, subject_reliability=0.8, **scores)
    assert result.pairs.subject[result.pairs.partition == "P+"].tolist() == subjects


@given(
    st.lists(st.floats(0, 1, width=32), min_size=9, max_size=9), st.randoms(use_true_random=False)
)
@pytest.mark.slow
def test_no_pair_is_grounded_twice_whatever_the_order_of_the_evidence(scores, random):
    labels = table(WEAK_LABELS, HOLD, WATCH, HOLD)
    evidence = (
        candidates_of(labels, CUPS)
        .assign(reliability=1, score=scores)
        .reindex(columns=EVIDENCE.columns)
    )
    thresholds = Thresholds(tau_r=0.3, tau_gs=0.2)
    plain, shuffled = (
        partition_by_evidence(CUPS, labels, rows, thresholds, abstains=False)
        for rows in (evidence, evidence.iloc[random.sample(range(9), 9)])
    )
    pd.testing.assert_frame_equal(plain.pairs, shuffled.pairs)
    assert plain.pairs.labels.map(len).max() <= 1
    assert plain.labels.matches.max() <= 1


def test_no_pairs_at_all_is_ordinary():
    result = partition_by_class(PAIRS.from_rows(), table(WEAK_LABELS, HOLD))
    assert result.pairs.empty
    assert result.labels.reason.tolist() == ["no_candidate"]


def test_true_boxes_label_the_pairs_that_overlap_them():
    pairs = table(PAIRS, pair(CUP), pair(ELSEWHERE), pair(CUP, RIGHT), pair(frame=2))
    truth = table(TRUTH, pair(CUP), pair(ELSEWHERE, predicates=["kick"]), pair(ELSEWHERE, frame=2))
    several = vocabulary(max_subjects=2)
    assert predicates(partition_by_truth(pairs, truth, several)) == [["hold"], ["kick"], [], []]
    frames = FRAMES.from_rows({"video": "v", "frame": n, "split": "train"} for n in (1, 2))
    kept, dropped = supervised_training_pairs(truth, pairs, frames, several)
    assert (set(kept.frame), dropped.frame.tolist()) == ({1}, [2])
