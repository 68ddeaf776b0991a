"""Why a label took nothing, and why a pair won."""

from types import SimpleNamespace

import pytest
from audited_results import records_of, said
from scored_scenes import RIGHT, pair, table

from boxless.scene_graphs.audit.accounts import accounts_of
from boxless.scene_graphs.audit.causes import log_lost_labels, missing_box
from boxless.tables import DECISIONS, DETECTIONS, EVIDENCE, PAIRS, TRUTH, WEAK_LABELS

NEAR, FAR = (60, 40, 80, 60), (300, 40, 320, 60)


@pytest.mark.parametrize(
    ("object_class", "detected", "words"),
    [
        ("cup", ["person", "kite"], "the object is missing, since no cup was detected"),
        ("cup", ["cup"], "the subject is missing, since no person was detected"),
        ("cup", [], "both boxes are missing, since no person and no cup was detected"),
        ("person", [], "both boxes are missing, since no person was detected"),
        ("person", ["person"], "one box is missing, since only one person was detected"),
    ],
)
def test_the_missing_box_is_named(object_class, detected, words):
    label = SimpleNamespace(subject_class="person", object_class=object_class)
    assert missing_box(label, detected) == words


@pytest.mark.parametrize(("matched", "warns"), [(1, True), (20, False)])
def test_the_run_warns_of_many_lost_labels_by_their_causes(caplog, matched, warns):
    reasons = ["rejected", *["no_candidate"] * 3, *["grounded"] * matched]
    decisions = DECISIONS.from_rows(
        pair(frame=frame, label=0, reason=reason, matches=int(reason == "grounded"))
        for frame, reason in enumerate(reasons, 1)
    )
    found = {2: "cup", 3: "person", 4: "person"}
    rows = ({"video": "v", "frame": frame, "class_name": name} for frame, name in found.items())
    with caplog.at_level("INFO", "boxless"):
        log_lost_labels(decisions, DETECTIONS.from_rows(rows))
    [record] = caplog.records
    assert (record.levelname == "WARNING") == warns
    assert record.message.splitlines()[:4] == [
        f"4 of {4 + matched} labels took no pair, and so teach nothing:",
        "  2: the object is missing, since no cup was detected",
        "  1: the matcher rejected every candidate",
        "  1: the subject is missing, since no person was detected",
    ]


def decision(*candidates, corrections=()):
    rows = [row | {"label": 0, "reliability": 0.9} for row in candidates]
    made = SimpleNamespace(labels=table(WEAK_LABELS, pair()), truth=TRUTH.from_rows())
    made.pairs, made.evidence = PAIRS.from_rows(rows), EVIDENCE.from_rows(rows)
    records = records_of(made, corrections=corrections)
    return next(accounts_of(records.labels, records)).decision


def test_the_winner_is_compared_with_its_best_rival():
    near = pair(NEAR, object=1, score=0.801, object_confidence=0.3)
    far = pair(FAR, object=2, score=0.8, object_confidence=0.6)
    assert decision(near).endswith("No other pair has its classes.")
    assert decision(near, far).endswith(
        "0 → 1 outscored 0 → 2, by 0.801 against 0.800. The detector is less sure of its object "
        "(0.30 against 0.60). Its boxes lie closer together."
    )
    assert decision(near, far, corrections=[said("wrong", NEAR)]).endswith(
        "0 → 1 scored higher, but a correction ruled it out."
    )
    assert decision(near, far | {"score": 0.801}).endswith("a tie goes to the lower numbers.")
    other = pair(NEAR, RIGHT, subject=3, object=1, score=0.801, subject_score=0.7)
    subjects = [row | {"subject_reliability": 1} for row in (near | {"subject_score": 0.4}, other)]
    assert decision(*subjects).endswith("subject 3 fits the label better, by 0.70 against 0.40.")
