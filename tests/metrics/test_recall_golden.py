import json

import pytest
from places import TESTS
from scored_scenes import pair, table, vocabulary

from boxless.metrics.recall import evaluate
from boxless.tables import PREDICTIONS, TRUTH
from boxless.vocabulary import PredicateGroup

pytestmark = pytest.mark.golden

GOLDEN = json.loads((TESTS / "golden" / "recall.json").read_text())
FRAMES = [frame for video in GOLDEN["videos"] for frame in video["frames"]]
CLASSES, PREDICATES = GOLDEN["object_classes"], GOLDEN["predicates"]
VOCABULARY = vocabulary(
    classes=CLASSES[1:],
    groups=[
        PredicateGroup(
            name=name,
            predicates=PREDICATES[start:end],
            exclusive=name == "attention",
            reversed=name == "spatial",
        )
        for name, (start, end) in GOLDEN["predicate_groups"].items()
    ],
)


def truth_of(frames):
    rows = [
        pair(
            thing["box"],
            frame["truth"]["person_box"],
            video=frame["id"],
            object_class=CLASSES[thing["class"]],
            predicates=[PREDICATES[index] for index in thing["predicates"]],
        )
        for frame in frames
        for thing in frame["truth"]["objects"]
    ]
    return table(TRUTH, *rows)


@pytest.fixture(scope="module")
def predictions():
    rows = []
    for frame in FRAMES:
        for scored in frame["pairs"]:
            row = scored | {"video": frame["id"]}
            ends = {side: frame["detections"][scored[side]] for side in ("object", "subject")}
            for side, detection in ends.items():
                row[f"{side}_class"] = CLASSES[detection["class"]]
                row[f"{side}_confidence"] = detection["confidence"]
            rows.append(pair(ends["object"]["box"], ends["subject"]["box"], **row))
    return table(PREDICTIONS, *rows)


def assert_matches(recall, column, expected):
    ours = {
        f"{constraint}_constraint{'_times_affinity' * bool(affinity)}": rows.set_index("k")[column]
        for (constraint, affinity), rows in recall.groupby(["constraint", "affinity"])
    }
    assert ours.keys() == expected.keys()
    for name, values in expected.items():
        assert (ours[name][GOLDEN["k"]] / 100).tolist() == pytest.approx(values, abs=1e-8), name


def test_averages_equal_the_published_codes(predictions):
    recall = evaluate(predictions, truth_of(FRAMES), VOCABULARY).recall
    assert_matches(recall, "recall", GOLDEN["expected_recall_averaged_over_frames"])
    assert_matches(recall, "mean_recall", GOLDEN["expected_recall_averaged_over_predicates"])
    assert set(recall["frames"]) == {len(FRAMES)}


@pytest.mark.parametrize("frame", FRAMES, ids=lambda frame: "-".join([frame["id"], *frame["tags"]]))
def test_each_frame_equals_the_published_codes(predictions, frame):
    recall = evaluate(predictions, truth_of([frame]), VOCABULARY).recall
    assert_matches(recall, "recall", frame["expected"])
