import pytest
from scored_scenes import CUP, ELSEWHERE, LEFT, pair, random_scenes, table, vocabulary

from boxless.core.boxes import CORNERS
from boxless.metrics.proposal_quality import proposal_quality
from boxless.metrics.recall import evaluate
from boxless.tables import DETECTIONS, PAIRS, TRUTH


def detection(name, box, confidence=0.5, frame=1):
    row = {"video": "v", "frame": frame, "class_name": name, "confidence": confidence}
    return row | dict(zip(CORNERS, box, strict=True))


def test_figures_of_a_worked_example(capsys):
    detections = table(
        DETECTIONS,
        detection("person", LEFT),
        detection("cup", (60, 40, 74.5, 60)),  # IoU 0.725: five of COCO's ten thresholds
        detection("cup", ELSEWHERE, confidence=0.9),
        detection("cup", CUP, confidence=1, frame=9),  # not annotated
    )
    truth = table(TRUTH, pair(predicates=["hold", "watch", "kick"]), pair(object_class="ball"))
    words = vocabulary(classes=("person", "cup", "ball", "kite"))
    rows = proposal_quality(detections, table(PAIRS, pair()), truth, words).set_index("class")
    assert list(rows) == [
        *("true_boxes", "proposals_per_frame", "ap", "ap50", "ar", "ar50", "recall_ceiling")
    ]
    expected = {
        "person": [1, 1, 100, 100, 100, 100, -1],
        "cup": [1, 2, 25, 50, 50, 100, 100],
        "ball": [1, 0, 0, 0, 0, 0, 0],
        "kite": [0, 0, -1, -1, -1, -1, -1],
        "all": [3, 3, 125 / 3, 50, 50, 200 / 3, 75],
    }
    for name, figures in expected.items():
        assert rows.loc[name].fillna(-1).tolist() == pytest.approx(figures), name
    assert not capsys.readouterr().out


def test_the_ceiling_is_the_recall_when_every_triplet_is_ranked():
    predictions, truth = random_scenes(2)
    predictions = predictions.groupby(["video", "frame"]).head(33)
    rows = proposal_quality(table(DETECTIONS), predictions, truth, vocabulary(2))
    best = evaluate(predictions, truth, vocabulary(2)).recall.recall.max()
    assert 0 < best < 100
    assert rows.recall_ceiling.iloc[-1] == pytest.approx(best)
