"""Matching, propagation and α against the published code's."""

import json
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from published_networks import FOLDER, VOCABULARY, stored

from boxless.core.boxes import CORNERS
from boxless.detection.frame_proposals import candidate_pairs
from boxless.grounding.candidates import candidates_of, class_evidence
from boxless.scene_graphs.labels.partition import partition_by_class, partition_by_evidence
from boxless.scene_graphs.labels.propagation import propagate
from boxless.scene_graphs.settings import Thresholds
from boxless.tables import DETECTIONS, FRAMES, PAIRS, PICTURES, WEAK_LABELS

pytestmark = pytest.mark.golden

CASE = json.loads((FOLDER / "propagation.json").read_text())


def training_pairs(frames, labelled, labels, *, ram):
    """`frames` hold detections as the case's do, and count from 0."""
    detections = [
        [
            {"video": "v", "frame": frame, "detection": number}
            | {"class_name": VOCABULARY.classes[found["class"] - 1], **found}
            | dict(zip(CORNERS, found["box"], strict=True))
            for number, found in enumerate(listed)
        ]
        for frame, listed in enumerate(frames)
    ]
    pairs = PAIRS.from_rows(
        {"video": "v", "frame": frame} | end("subject", rows[s]) | end("object", rows[o])
        for frame, rows in enumerate(detections)
        for classes in [np.array([row["class_name"] for row in rows])]
        for s, o in zip(*candidate_pairs(classes, VOCABULARY), strict=True)
    )
    weak = WEAK_LABELS.from_rows(
        {"video": "v", "frame": labelled, "label": number, "subject_class": "person"}
        | {"object_class": VOCABULARY.classes[label["class"] - 1]}
        | {"predicates": [VOCABULARY.predicates[at] for at in label["predicates"]]}
        for number, label in enumerate(labels)
    )
    partition = partition_by_class(pairs, weak)
    if ram:
        evidence = class_evidence(candidates_of(weak, pairs))
        measured = pd.DataFrame(frames[labelled]).iloc[evidence.object]
        evidence[["reliability", "score"]] = measured[["reliability", "grounding_score"]].to_numpy()
        thresholds = Thresholds(tau_r=0.1, tau_gs=0.2)
        partition = partition_by_evidence(pairs, weak, evidence, thresholds, abstains=False)
    listed = FRAMES.from_rows(
        {"video": "v", "frame": frame, "split": "train", "labelled": frame == labelled}
        for frame in range(len(frames))
    )
    found = DETECTIONS.from_rows(row for rows in detections for row in rows)
    return propagate(
        partition.pairs,
        pairs,
        found,
        listed,
        VOCABULARY,
        WEAK_LABELS.from_rows(),
        PICTURES.from_rows(),
    ).pairs


def end(role, row):
    named = {f"{role}_{key}": row[key] for key in CORNERS}
    return {role: row["detection"], f"{role}_class": row["class_name"], **named}


@pytest.mark.parametrize("kind", ["with_ram", "without_ram"])
def test_the_students_positives_and_their_places(kind):
    expected = CASE["expected"][kind]
    pairs = training_pairs(
        CASE["frames"], CASE["labelled_frame"], CASE["labels"], ram=kind == "with_ram"
    )
    positives = pairs.loc[pairs.positive, ["frame", "subject", "object", "predicates"]]
    indices = positives.predicates.map(lambda names: [*map(VOCABULARY.predicates.index, names)])
    assert positives.assign(predicates=indices).to_dict("records") == expected["positives"]
    assert pairs.position.tolist() == [*map(expected["student_frames"].index, pairs.frame)]


@pytest.mark.parametrize("name", ["unbroken", "gaps"])
def test_trust_counts_frames_without_a_person(name):
    clip = stored("clips", name)
    cup, person = {"class": 11, "box": [0, 0, 9, 9]}, {"class": 1, "box": [0, 0, 50, 90]}
    frames = [[cup, *[person] * bool(count)] for count in clip["frames"].bincount()]
    labels = [{"class": 11, "predicates": [0]}]
    pairs = training_pairs(frames, int(clip["labelled_frame"]), labels, ram=False)
    trust = pairs.set_index("frame").trust[clip["frames"].numpy()]
    expected = stored("expected", f"{name}.sttran_student")["trust"]
    np.testing.assert_allclose(trust, expected, rtol=0, atol=2e-5)


@pytest.mark.parametrize("kind", ["with_ram", "without_ram"])
@pytest.mark.parametrize(
    "change",
    [
        lambda expected: expected["positives"].pop(),
        lambda expected: expected["positives"][0].update(object=99),
        lambda expected: expected["positives"][0]["predicates"].pop(),
        lambda expected: expected["student_frames"].reverse(),
    ],
    ids=["pair", "object", "predicate", "places"],
)
def test_a_changed_expected_positive_is_rejected(monkeypatch, kind, change):
    change(expected := deepcopy(CASE["expected"][kind]))
    monkeypatch.setitem(CASE["expected"], kind, expected)
    with pytest.raises(AssertionError):
        test_the_students_positives_and_their_places(kind)


def test_one_changed_expected_trust_is_rejected(monkeypatch):
    expected = stored("expected", "gaps.sttran_student")
    trust = expected["trust"].clone()
    trust[0] += 1e-4
    monkeypatch.setitem(expected, "trust", trust)
    with pytest.raises(AssertionError, match="Mismatched elements: 1 /"):
        test_trust_counts_frames_without_a_person("gaps")
