"""Role AP on cases worked by hand. Ann and Bob hold a cup each, unless a test says otherwise."""

import json
import pickle
from math import isnan, nan

import pandas as pd
import pytest
from annotation_files import read
from scored_scenes import CUP, ELSEWHERE, LEFT, RIGHT, pair, table, vocabulary

from boxless.core.boxes import BOXES
from boxless.core.errors import BoxlessError
from boxless.data.formats.vcoco import PHRASES
from boxless.data.vcoco_roles import RoleTruth, write_detections
from boxless.metrics.role_ap import PAIRS_AN_ACTION, SCENARIOS, role_ap, role_detections
from boxless.tables import PREDICTIONS

PICTURE = "COCO_val2014_000000000007.jpg"
ANN, BOB, ANNS_CUP, BOBS_CUP, BYSTANDER = 1, 2, 3, 4, 5
BEHIND, NO_BOX = (10, 0, 60, 100), (nan,) * 4  # the first has an IoU of 2/3 with Ann
THINGS = {ANN: LEFT, BOB: RIGHT, ANNS_CUP: CUP, BOBS_CUP: ELSEWHERE, BYSTANDER: BEHIND}
HOLDING = {ANN: [ANNS_CUP], BOB: [BOBS_CUP]}


def verb(name="hold", roles=("obj",), doers=HOLDING):
    """As in the official file, which lists all the agents, and then each role's objects."""
    objects = [
        doers[who][n] if who in doers else 0 for n in range(len(roles)) for who in (ANN, BOB)
    ]
    return {
        "action_name": name,
        "role_name": ["agent", *roles],
        "image_id": [7, 7],
        "ann_id": [ANN, BOB],
        "label": [int(who in doers) for who in (ANN, BOB)],
        "role_object_id": [ANN, BOB, *objects],
    }


@pytest.fixture
def official(tmp_path):
    def truth(*verbs, things=THINGS, pictures=(PICTURE,)):
        annotations = [
            {"id": n, "image_id": 7, "bbox": [x1, y1, x2 - x1, y2 - y1]}
            | {"category_id": 47 if n in (ANNS_CUP, BOBS_CUP) else 1}
            for n, (x1, y1, x2, y2) in things.items()
        ]
        files = tmp_path / "verbs.json", tmp_path / "instances.json"
        files[0].write_text(json.dumps(verbs or [verb()]))
        files[1].write_text(json.dumps({"annotations": annotations}))
        return RoleTruth.official(*files, pictures)

    return truth


def detections(*guesses, action="hold obj"):
    """Each guess is a person's box and an object's. The first scores most, and is listed last."""
    rows = pd.DataFrame([[*person, *thing] for person, thing in guesses], columns=BOXES)
    return rows.assign(video=PICTURE, action=action, score=1 - rows.index / 10)[::-1]


def means(found, truth):
    return role_ap(found, truth)[SCENARIOS].iloc[-1].tolist()


@pytest.mark.parametrize(
    ("guesses", "expected"),
    [
        pytest.param([(LEFT, CUP), (RIGHT, ELSEWHERE)], 100, id="both"),
        pytest.param([(LEFT, CUP)], 50, id="one is missed"),
        pytest.param([(LEFT, ELSEWHERE), (LEFT, CUP)], 25, id="a wrong object takes no one"),
        pytest.param([(LEFT, CUP), (LEFT, CUP), (RIGHT, ELSEWHERE)], 250 / 3, id="taken once"),
        # The precisions are 1/2 and 2/3, and the envelope lifts the first to 2/3.
        pytest.param([(RIGHT, CUP), (LEFT, CUP), (RIGHT, ELSEWHERE)], 200 / 3, id="envelope"),
        pytest.param([((0, 0, 50, 50), (60, 40, 80, 50))], 50, id="both IoUs are 0.5"),
        pytest.param([((0, 0, 50, 49), CUP)], 0, id="the person's is less"),
        pytest.param([(LEFT, (60, 40, 80, 49.9))], 0, id="the object's is less"),
        pytest.param([(LEFT, NO_BOX)], 0, id="an empty box misses a true one"),
        pytest.param([(BEHIND, CUP), (RIGHT, ELSEWHERE)], 50, id="a bystander is ignored"),
        pytest.param([((0, 200, 9, 209), CUP), (LEFT, CUP)], 25, id="no one is there"),
    ],
)
def test_each_rule(official, guesses, expected):
    assert means(detections(*guesses), official()) == pytest.approx([expected] * 2)


def test_a_guess_goes_to_the_person_it_overlaps_most_even_if_another_would_fit(official):
    truth = official(verb(doers={ANN: [ANNS_CUP]}), things={ANN: LEFT, BOB: BEHIND, ANNS_CUP: CUP})
    assert means(detections((BEHIND, CUP), (LEFT, CUP)), truth) == [50, 50]


def test_with_no_object_box_scenario_1_wants_an_empty_box_and_scenario_2_takes_any(official):
    truth = official(verb(doers={ANN: [0]}))
    assert means(detections((LEFT, CUP)), truth) == [0, 100]
    assert means(detections((LEFT, CUP), (LEFT, NO_BOX)), truth) == [50, 100]


def test_each_role_is_an_action_and_the_mean_leaves_out_point_and_verbs_with_no_role(official):
    cut = verb("cut", ["instr", "obj"], {ANN: [ANNS_CUP, BOBS_CUP]})
    truth = official(verb(), cut, verb("point", ["instr"]), verb("stand", []))
    found = pd.concat(
        detections((LEFT, CUP), action=a) for a in ("cut instr", "cut obj", "hold obj")
    )
    assert role_ap(found, truth).to_numpy().tolist() == [
        ["cut instr", 1, 100, 100, "official"],
        ["cut obj", 1, 0, 0, "official"],
        ["hold obj", 2, 50, 50, "official"],
        ["mean", 2, 50, 50, "official"],
    ]


def test_guesses_are_ranked_across_pictures_with_affinity_and_whatever_their_class():
    truth = RoleTruth.of_triplets(pd.DataFrame([pair(video="a"), pair(video="b")]))
    rows = [pair(video="a", affinity=0.2, object_class="ball"), pair(video="b", affinity=0.9)]
    predictions = table(PREDICTIONS, *rows, pair(ELSEWHERE, video="b", affinity=0.5))
    assert means(role_detections(predictions, vocabulary()), truth) == pytest.approx([250 / 3] * 2)


def test_a_picture_keeps_its_best_pairs_for_each_action():
    rows = (pair(probabilities=[n / 99, 1 - n / 99, 0]) for n in range(PAIRS_AN_ACTION + 9))
    found = role_detections(table(PREDICTIONS, *rows), vocabulary()).groupby("action").score
    assert set(found.size()) == {PAIRS_AN_ACTION}
    assert (found.min()["hold"], found.max()["watch"]) == pytest.approx((9 / 99, 1))


def test_the_samples_truth_as_a_prediction_scores_100(shared):
    sample = read("vcoco", shared / "data/v-coco")
    truth, words = sample.truth_test, sample.vocabulary
    probabilities = words.multi_hot(truth.predicates.tolist()).astype(float).tolist()
    predictions = PREDICTIONS.from_rows(
        pair() | row | {"object": row["label"] + 1, "probabilities": own}
        for row, own in zip(truth.to_dict("records"), probabilities, strict=True)
    )
    scored = role_ap(role_detections(predictions, words), RoleTruth.of_triplets(truth))
    assert scored.action.tolist() == [*sorted(PHRASES), "mean"]
    assert scored.people[:-1].sum() == 459
    assert (scored[SCENARIOS] == 100).all(axis=None)


def test_the_official_truth_as_a_prediction_scores_100(official):
    truth = official(verb(), verb("cut", ["instr", "obj"], {BOB: [0, ANNS_CUP]}))
    found = truth.actions.merge(truth.people)[["video", "action", *BOXES]]
    assert means(found.assign(score=1.0), truth) == [100, 100]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"pictures": [PICTURE, "8.jpg"]}, r"lacks the test pictures 8\.jpg"),
        ({"pictures": ["mine.jpg"]}, r"mine\.jpg ends in none"),
        ({"things": {ANN: LEFT, BOB: RIGHT}}, "lacks the annotations 3, 4"),
    ],
)
def test_files_that_do_not_fit_are_named(official, change, words):
    with pytest.raises(BoxlessError, match=words):
        official(**change)


def test_the_evaluators_records_hold_each_detection_once(tmp_path):
    holding = detections((LEFT, CUP), (RIGHT, CUP), (LEFT, ELSEWHERE))
    found = pd.concat([holding, detections((LEFT, ELSEWHERE), action="cut instr")])
    write_detections(found, tmp_path / "found.pkl")
    records = pickle.loads((tmp_path / "found.pkl").read_bytes())
    assert [(each["image_id"], each["person_box"], each["hold_obj"]) for each in records] == [
        (7, [0, 0, 49, 99], [60, 40, 79, 59, 1]),
        (7, [200, 0, 249, 99], [60, 40, 79, 59, 0.9]),
        (7, [0, 0, 49, 99], [300, 40, 319, 59, 0.8]),
    ]
    assert records[0]["cut_instr"] == [300, 40, 319, 59, 1]
    assert [isnan(each["cut_instr"][4]) for each in records] == [False, True, True]
    assert [isnan(each["hold_agent"]) for each in records] == [False, False, True]
    assert {len(each) for each in records} == {2 + 26 + 25}  # V-COCO's verbs, and their roles
