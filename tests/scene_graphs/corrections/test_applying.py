"""What corrections do to a partition."""

from types import SimpleNamespace

import pandas as pd
import pytest
from audited_results import WORDS, by_class, crowded_scene, records_of, said
from scored_scenes import LEFT, RIGHT, pair, result, table

from boxless.core.boxes import BOXES
from boxless.grounding.candidates import candidates_of
from boxless.reports.summary import COLUMNS, summary
from boxless.scene_graphs.audit.accounts import accounts_of
from boxless.scene_graphs.labels.propagation import propagate
from boxless.tables import DETECTIONS, EVIDENCE, FRAMES, PAIRS, PICTURES, TRUTH, WEAK_LABELS

A, B, C, NOWHERE = ((x, 40, x + 20, 60) for x in (60, 100, 140, 300))
NEAR_B = (103, 41, 122, 62)
HOLD, WATCH = pair(predicates=["hold"]), pair(predicates=["watch"])
SEVERAL = WORDS.model_copy(update={"max_subjects": 2})


def cups(labels=(HOLD,), pairs=None, **evidence):
    """Three cups, numbered 1 to 3, of which every label likes the first best."""
    labels = table(WEAK_LABELS, *labels)
    pairs = table(PAIRS, *(pairs or map(pair, (A, B, C))))
    evidence = {"reliability": 0.9, "score": lambda rows: 1 - rows.object / 5} | evidence
    rows = candidates_of(labels, pairs).assign(**evidence).reindex(columns=EVIDENCE.columns)
    return SimpleNamespace(labels=labels, pairs=pairs, evidence=rows, truth=TRUTH.from_rows())


def taken(records):
    """Each label's objects."""
    rows = records.candidates
    return [rows.object[rows.taken & (rows.label == n)].tolist() for n in records.decisions.label]


@pytest.mark.parametrize(
    ("corrections", "objects", "reason", "effects"),
    [
        ([said("right", NEAR_B)], [2], "corrected", ["pinned"]),
        ([said("wrong", A)], [2], "grounded", ["ruled_out"]),
        ([said("wrong", box) for box in (A, B, C)], [], "ruled_out", ["ruled_out"] * 3),
        ([said("right", NOWHERE)], [], "no_candidate_fits", ["label_emptied"]),
        ([said("wrong", NOWHERE)], [1], "grounded", ["no_candidate"]),
        ([said("right", B, object_class="kite")], [1], "grounded", ["no_label"]),
        ([said("right", B), said("right", C)], [2, 3], "corrected", ["pinned"] * 2),
        ([said("right", NOWHERE), said("right", C)], [3], "corrected", ["no_candidate", "pinned"]),
        ([said("right", A), said("wrong", A)], [2], "grounded", ["overruled", "ruled_out"]),
        ([said("right", B), said("wrong", NEAR_B)], [2], "corrected", ["pinned", "overruled"]),
        ([said("right", B, review=True)], [1], "grounded", []),
    ],
)
def test_what_a_correction_does(corrections, objects, reason, effects):
    records = records_of(cups(), corrections=corrections)
    assert (taken(records), records.decisions.reason[0]) == ([objects], reason)
    assert records.applied.rows.effect.tolist() == effects
    [account] = accounts_of(records.labels, records)
    assert len(account.corrections) == len(effects) - effects.count("no_label")


def test_a_pin_holds_below_both_thresholds_and_the_other_candidates_become_negatives():
    made = cups(reliability=0.1, score=0.0)
    records = records_of(made, abstains=True, corrections=[said("right", C)])
    assert records.partition.partition.tolist() == ["P-", "P-", "P+"]
    records = records_of(made, abstains=True, corrections=[said("wrong", C)])
    assert records.partition.partition.tolist() == ["ignored", "ignored", "P-"]


@pytest.mark.parametrize(
    ("correction", "objects"),
    [
        (said("right", A, predicates="Watch"), [[2], [1]]),
        (said("right", C, predicates="hold"), [[3], [1]]),
        (said("wrong", A, predicates="hold"), [[2], [1]]),
        (said("wrong", A), [[2], [3]]),
        (said("right", NOWHERE, predicates="hold"), [[], [1]]),
    ],
)
def test_predicates_tell_labels_of_the_same_classes_apart(correction, objects):
    assert taken(records_of(cups([HOLD, WATCH]), corrections=[correction])) == objects


def test_a_pin_leaves_its_twin_label_the_other_subject():
    subjects = {0: LEFT, 1: RIGHT}
    pairs = [
        pair(box, subjects[s], subject=s, object=o) for s in (0, 1) for o, box in [(2, A), (3, B)]
    ]
    scores = {"subject_reliability": 0.9, "subject_score": lambda rows: 0.8 - rows.subject / 4}
    made = cups([HOLD, HOLD], pairs, **scores)
    for subject, box, expected in [(1, B, [(0, 2), (1, 3)]), (0, B, [(0, 3), (1, 2)])]:
        pin = said("right", box, subject_box=subjects[subject])
        rows = records_of(made, corrections=[pin], words=SEVERAL).partition.query(
            "partition == 'P+'"
        )
        assert list(zip(rows.subject, rows.object, strict=True)) == expected


def test_propagation_does_not_bring_back_what_was_ruled_out_of_a_class():
    made = by_class(cups())
    partition = records_of(made, corrections=[said("wrong", B)]).partition
    pairs = pd.concat([made.pairs, made.pairs.assign(frame=2)], ignore_index=True)
    frames = FRAMES.from_rows(
        {"video": "v", "frame": n, "split": "train", "labelled": n == 1} for n in (1, 2)
    )
    kept, _ = propagate(
        partition,
        pairs,
        DETECTIONS.from_rows(),
        frames,
        WORDS,
        WEAK_LABELS.from_rows(),
        PICTURES.from_rows(),
    )
    assert kept.positive.tolist() == [True, False, True] * 2


@pytest.mark.parametrize("abstains", [False, True])
def test_with_all_the_truth_as_corrections_every_match_is_true(abstains):
    made = crowded_scene(0, 30)
    truth = made.truth.to_dict("records")
    corrections = [said("right", A) | row | {"predicates": ""} for row in truth]
    before, after = (
        records_of(made, abstains, own, SEVERAL).candidates.query("checked")
        for own in ((), corrections)
    )
    assert not before.true[before.taken].all()
    assert after.true[after.taken].all()
    found = (
        rows[["video", *BOXES]].drop_duplicates()
        for rows in (after[after.taken], after[after.true])
    )
    assert len(next(found)) == len(next(found)) > 10


def test_the_most_doubtful_label_took_nothing_and_a_corrected_one_has_no_doubt():
    labels = [pair(object_class=name) for name in ("cup", "ball", "bag", "kite", "book")]
    pairs = [pair(object_class=name) for name in ("cup", "ball", "bag", "kite")]
    made = cups(labels, pairs, reliability=[0.5, 1, 0.1, 0.1], score=0.5)
    records = records_of(made, True, [said("right", A, object_class="kite")])
    assert records.labels.doubt.tolist() == [0.75, 0.5, 1, 0, 0]


def test_a_summary_counts_corrections_only_where_there_are_any():
    plain, helped = result("sttran_baseline"), result("sttran_full")
    assert summary([plain, helped]).columns.tolist() == COLUMNS
    helped.label_quality["corrections"] = [0, 12]
    rows = summary([plain, helped])
    assert rows.groupby("experiment").corrections.max().tolist() == [0, 12]
