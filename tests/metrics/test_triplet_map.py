import pandas as pd
import pytest
from scored_scenes import ELSEWHERE, RIGHT, pair, random_scenes, table, vocabulary

from boxless.core.errors import BoxlessError
from boxless.metrics.triplet_map import triplet_map
from boxless.tables import PREDICTIONS, TRUTH


def scored(predictions, truth, training=()):
    tables = table(PREDICTIONS, *predictions), table(TRUTH, *truth)
    return triplet_map(*tables, vocabulary(2), table(TRUTH, *training))


def test_a_truth_is_claimed_once():
    predictions = [pair(), pair(object_confidence=0.9), pair(frame=2, object_confidence=0.8)]
    # Precision is 1 up to recall 0.5, and 2/3 beyond.
    expected = 100 * (6 + 5 * 2 / 3) / 11
    assert scored(predictions, [pair(), pair(frame=2)])["map"][0] == pytest.approx(expected)


def test_a_recall_of_exactly_three_tenths_reaches_its_point():
    truth = [pair(frame=frame) for frame in range(10)]
    assert scored(truth[:3], truth)["map"][0] == pytest.approx(400 / 11)


@pytest.mark.parametrize(
    ("prediction", "expected"),
    [
        (pair((60, 40, 70, 60)), 100),
        (pair((60, 40, 69.75, 60)), 0),  # would pass if both edge pixels counted
        (pair(subject_box=RIGHT), 0),
    ],
)
def test_both_plain_ious_must_reach_a_half(prediction, expected):
    assert scored([prediction], [pair()])["map"][0] == expected


@pytest.mark.parametrize(("decoys", "found"), [(33, True), (34, False)])
def test_only_a_frames_best_hundred_count(decoys, found):
    predictions = [pair(object_class="ball")] * decoys + [pair(object_confidence=0.01)]
    assert scored(predictions, [pair()])["map"][0] == 100 * found


def test_rarity_is_counted_in_the_training_split():
    ball = pair(object_class="ball")
    rows = scored([pair()], [pair(), ball], [pair()] * 25 + [ball] * 24)
    assert rows.to_numpy().tolist() == [
        [False, "full", 50, 2],
        [False, "rare", 0, 1],
        [False, "non-rare", 100, 1],
    ]


def test_affinity_reorders():
    rows = scored(
        [pair(ELSEWHERE, affinity=0.1), pair(object_confidence=0.5, affinity=1)], [pair()]
    )
    assert rows[rows.subset == "full"]["map"].tolist() == [50, 100]


def test_row_order_does_not_matter():
    predictions, truth = random_scenes(1)
    pd.testing.assert_frame_equal(
        triplet_map(predictions[::-1], truth, vocabulary(2), truth),
        triplet_map(predictions, truth, vocabulary(2), truth),
    )


def test_empty_input():
    assert scored([], [pair()])["map"].fillna(-1).tolist() == [0, 0, -1]
    with pytest.raises(BoxlessError, match="needs boxes"):
        scored([pair()], [])
