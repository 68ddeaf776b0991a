"""CorLoc and AP, on cases small enough to work out."""

import numpy as np
import pandas as pd
import pytest

from boxless.core.boxes import CORNERS
from boxless.core.errors import BoxlessError
from boxless.localization.evaluation import coco_ap, corloc, corloc_resamples, voc_ap, window_recall
from boxless.localization.tables import DETECTED_BOXES

A, B, FAR = (0, 0, 10, 10), (20, 0, 30, 10), (50, 50, 60, 60)


def boxes(*rows, difficult=(), crowd=()):
    """Of (image, class, box), from the most confident."""
    table = pd.DataFrame(
        [(i, c, *box) for i, c, box in rows], columns=["image", "class_name", *CORNERS]
    )
    return table.assign(
        confidence=1 - table.index / 100,
        difficult=table.index.isin([*difficult, *crowd]),
        crowd=table.index.isin(crowd),
    )


def test_corloc_is_a_mean_over_classes_and_takes_any_instance():
    truth = boxes(*[(i, "cat", A) for i in "123"], ("1", "cat", B), ("1", "dog", FAR))
    chosen = boxes(
        ("1", "cat", B),  # the second instance
        ("2", "cat", (0, 0, 10, 5)),  # IoU of exactly 0.5
        ("3", "cat", FAR),
        ("4", "cat", A),  # no true box, so not counted
        ("1", "dog", (50, 50, 60, 56)),
    )
    table = corloc(chosen, truth)
    assert table["class"].tolist() == ["cat", "dog", "mean"]
    assert table["corloc"].tolist() == pytest.approx([100 / 3, 100, 200 / 3])
    assert table["images"].tolist() == [3, 1, 3]
    [resampled] = corloc_resamples(chosen, truth).itertuples()
    assert (resampled.value, resampled.videos) == pytest.approx((200 / 3, 3))


def test_corloc_takes_neither_a_crowd_nor_another_class():
    truth = boxes(("1", "cat", A), ("1", "cat", B), ("2", "cat", A), ("2", "dog", B), crowd=[1])
    assert corloc(boxes(("1", "cat", B), ("2", "cat", B)), truth)["corloc"].tolist() == [0, 0]


def test_window_recall_is_the_best_corloc_to_be_had():
    truth = boxes(("1", "cat", A), ("2", "cat", B))
    images = pd.DataFrame({"image": ["1", "2"], "width": 100, "height": 10})
    windows = dict.fromkeys("12", np.array([[0, 0, 1, 1], [0, 0, 0.1, 1]]))
    assert window_recall(truth, truth, images, windows)["recall"].tolist() == [50, 50]


def test_eleven_point_ap_with_a_duplicate_and_a_difficult_object():
    truth = boxes(
        *[(i, "cat", A) for i in "123"], ("1", "cat", B), ("1", "dog", FAR), difficult=[3]
    )
    found = boxes(
        ("1", "cat", A), ("1", "cat", B), ("1", "cat", A), ("9", "cat", A), ("2", "cat", A)
    )
    # Hit, ignored, duplicate, miss, hit: precision 1 to recall 1/3, then 1/2 to recall 2/3.
    cat = 100 * (4 * 1 + 3 * 0.5) / 11
    table = voc_ap(found, truth, ["cat", "cow", "dog"])
    assert table["ap"].tolist() == pytest.approx([cat, np.nan, 0, cat / 2], nan_ok=True)


def test_coco_ap_ignores_what_lies_in_a_crowd():
    truth = boxes(("1", "cat", A), ("2", "cat", A), ("1", "cat", (40, 40, 90, 90)), crowd=[2])
    found = boxes(("1", "cat", FAR), ("1", "cat", (0, 0, 10, 7.2)))
    # One of two objects, at 51 of 101 recalls, and at the 5 thresholds from 0.5 to 0.7.
    [cat, _] = coco_ap(found, truth, ["cat"]).to_dict("records")
    assert (cat["ap"], cat["ap_50_95"]) == pytest.approx((5100 / 101, 2550 / 101))


@pytest.mark.parametrize("metric", [voc_ap, coco_ap])
def test_no_detection_scores_zero_and_no_truth_is_refused(metric):
    truth = boxes(("1", "cat", A))
    assert metric(DETECTED_BOXES.from_rows(), truth, ["cat"])["ap"].tolist() == [0, 0]
    with pytest.raises(BoxlessError, match="true boxes on the test split"):
        metric(truth, truth[:0], ["cat"])
