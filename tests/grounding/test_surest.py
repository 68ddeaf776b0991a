from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.grounding.surest import surest_evidence

PERSON, IN_HAND = (0, 0, 60, 80), (50, 30, 70, 50)  # the person's diagonal is 100
MUG, VASE = (1, 0), (0, 1)  # what two cups look like


def evidence(*cups, likeness_weight=6, of="cup"):
    """Each cup is its frame, its confidence, its looks, and other values of its row."""
    rows = [
        {"video": "a", "frame": frame, "label": 0, "subject": 0, "object": place}
        | {"object_class": "cup", "subject_confidence": 1.0, "object_confidence": confidence}
        | {"predicates": ["holding"], "width": np.inf, "height": np.inf}
        | dict(zip([*SUBJECT_BOX, *OBJECT_BOX], [*PERSON, *IN_HAND], strict=True))
        | dict(*others)
        for place, (frame, confidence, _, *others) in enumerate(cups)
    ]
    candidates, looks = pd.DataFrame(rows), np.array([cup[2] for cup in cups], np.float16)
    cache = SimpleNamespace(pairs=candidates, features=lambda at: SimpleNamespace(object=looks[at]))
    return surest_evidence(candidates[candidates.object_class == of], cache, 1.2, likeness_weight)


def test_a_lone_candidate_is_as_reliable_as_the_detector_is_sure():
    found = evidence((1, 0.05, MUG), (2, 0.9, MUG))
    assert found.reliability.tolist() == pytest.approx([0.05, 0.9])
    assert found.score.tolist() == pytest.approx([0.05, 0.9])


def test_a_subject_alone_counts_its_confidence_once_and_is_no_rival_of_an_object():
    on_person = dict(zip(OBJECT_BOX, PERSON, strict=True)) | {"subject_confidence": 0.8}
    rows = [on_person | {"object_class": name} for name in ("", "cup")]
    assert evidence((1, 0.8, MUG, rows[0]), of="").reliability.item() == pytest.approx(0.8)
    beside = evidence((1, 0.8, MUG, rows[0]), (1, 0.5, MUG, rows[1]))
    assert beside.reliability.item() == pytest.approx(0.4)


def test_a_gap_of_a_tenth_of_the_subject_costs_the_distance_weight():
    found = evidence((1, 0.5, MUG, {"object_x1": 70, "object_x2": 90}))
    assert found.reliability.item() == pytest.approx(1 / (1 + np.exp(1.2)))


def test_a_doubtful_subject_or_a_box_that_is_surer_as_something_else_is_less_reliable():
    assert evidence((1, 0.5, MUG, {"subject_confidence": 0.5})).reliability.item() == 0.25
    for confidence, others, reliability in (
        (0.8, {}, 0.2),
        (0.3, {}, 0.5),
        (0.8, {"object_y2": 99}, 0.5),
    ):
        found = evidence((1, 0.5, MUG), (1, confidence, VASE, {"object_class": "vase"} | others))
        assert found.reliability.item() == pytest.approx(reliability)


def test_a_box_that_is_surer_as_something_else_gives_way_to_a_fainter_one():
    aside = {"object_y1": 60, "object_y2": 70}
    found = evidence((1, 0.6, MUG), (1, 0.5, MUG, aside), (1, 0.9, MUG, {"object_class": "vase"}))
    assert found.score.idxmax() == 1


def test_a_box_round_half_the_picture_loses_half_the_scene_weight():
    found = evidence((1, 0.5, MUG, {"width": 40, "height": 20}))
    assert found.reliability.item() == pytest.approx(1 / (1 + np.exp(1.5)))


def test_two_things_share_a_labels_reliability_but_a_part_takes_none_from_its_whole():
    def reliability(other):
        return evidence((1, 0.8, MUG), (1, 0.8, MUG, other)).reliability.tolist()

    assert reliability({"object_y1": 55, "object_y2": 75}) == pytest.approx([0.4, 0.4])
    assert reliability({"object_y2": 35}) == pytest.approx([0.8, 0.8])


def test_no_candidate_gives_no_evidence():
    assert evidence((1, 0.5, MUG, {"object_class": "vase"})).empty


def test_the_surer_subject_wins():
    found = evidence((1, 0.5, MUG, {"subject": 9, "subject_confidence": 0.5}), (1, 0.5, MUG))
    assert found.score.tolist() == pytest.approx([0.25, 0.5])


def test_a_clips_surest_boxes_decide_its_doubtful_frame_and_no_other_clips():
    sure = [(frame, 0.95, MUG) for frame in (1, 2, 3)]
    doubtful = [(4, 0.4, MUG), (4, 0.5, VASE, {"object_y1": 60, "object_y2": 70})]
    assert evidence(*sure, *doubtful).score[3:].idxmax() == 3
    assert evidence(*sure, *doubtful, likeness_weight=0).score[3:].idxmax() == 4
    elsewhere = [(*cup, {"video": "b"}) for cup in sure]
    assert evidence(*elsewhere, *doubtful).score[3:].idxmax() == 4


def test_other_videos_show_where_a_predicates_object_lies():
    at_feet = {"object_y1": 60, "object_y2": 80}
    doubtful = [(1, 0.4, MUG), (1, 0.5, MUG, at_feet)]

    def winner(**taught):
        cups = [(1, 0.95, MUG, taught), (1, 0.05, MUG, taught | at_feet)]
        others = [(*cup[:3], {"video": video} | cup[3]) for video in "bcd" for cup in cups]
        return evidence(*doubtful, *others).score[:2].idxmax()

    assert winner() == 0
    assert winner(predicates=["kicking"]) == 1
    assert winner(video="a", frame=2) == 1  # a video's own mistakes would vouch for each other
