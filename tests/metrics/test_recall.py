import pandas as pd
import pytest
from scored_scenes import ELSEWHERE, RIGHT, pair, random_scenes, table, vocabulary

from boxless.core.errors import BoxlessError
from boxless.metrics import ranking
from boxless.metrics.recall import evaluate, over_seeds
from boxless.tables import PREDICTIONS, TRUTH


def at(rows, constraint="no", k=10, affinity=False):
    return rows[(rows.constraint == constraint) & (rows.k == k) & (rows.affinity == affinity)]


def test_each_subject_needs_its_own_pair():
    truth = table(TRUTH, pair(), pair(subject_box=RIGHT))
    scored = evaluate(table(PREDICTIONS, pair()), truth, vocabulary(max_subjects=2))
    assert at(scored.recall).recall.item() == 50


def test_a_model_without_affinity_has_no_rows_with_it():
    recall = evaluate(table(PREDICTIONS, pair()), table(TRUTH, pair()), vocabulary()).recall
    assert list(recall) == ["constraint", "affinity", "k", "recall", "mean_recall", "frames"]
    assert len(recall) == 12
    assert not recall.affinity.any()


def test_constraints_on_ungrouped_predicates():
    truth = table(TRUTH, pair(predicates=["hold", "watch", "kick"]))
    predictions = table(PREDICTIONS, pair(probabilities=[0.99, 0.95, 0.9]))
    recall = evaluate(predictions, truth, vocabulary()).recall
    recalls = [at(recall, constraint).recall.item() for constraint in ("with", "semi", "no")]
    assert recalls == pytest.approx([100 / 3, 200 / 3, 100])


def test_breakdowns_pool_over_frames_and_leave_absent_names_empty():
    truth = table(TRUTH, pair(), pair(frame=2, predicates=["hold", "watch"]))
    scored = evaluate(table(PREDICTIONS, pair()), truth, vocabulary())
    predicates, classes = at(scored.by_predicate), at(scored.by_object_class)
    assert predicates.truths.tolist() == [2, 1, 0]
    assert predicates.recall.fillna(-1).tolist() == [50, 0, -1]
    assert classes.name.tolist() == ["cup", "ball"]
    assert classes.recall.fillna(-1).tolist() == pytest.approx([100 / 3, -1])
    assert at(scored.recall).mean_recall.item() == pytest.approx(50 / 3)


def test_a_tie_goes_to_the_lower_object():
    decoys = [pair(ELSEWHERE)] * 10
    for rows, expected in [([pair(), *decoys], 100), ([*decoys, pair()], 0)]:
        scored = evaluate(table(PREDICTIONS, *rows)[::-1], table(TRUTH, pair()), vocabulary())
        assert at(scored.recall, "with").recall.item() == expected


def test_neither_row_order_nor_block_size_matters(monkeypatch):
    predictions, truth = random_scenes(0)
    expected = evaluate(predictions, truth, vocabulary(2)).recall
    monkeypatch.setattr(ranking, "CELLS_AT_ONCE", 1)
    shuffled = [rows.sample(frac=1, random_state=0) for rows in (predictions, truth)]
    pd.testing.assert_frame_equal(evaluate(*shuffled, vocabulary(2)).recall, expected)


def test_no_predictions_score_zero():
    recall = evaluate(table(PREDICTIONS), table(TRUTH, pair()), vocabulary()).recall
    assert set(recall.recall) == {0}
    assert set(recall.frames) == {1}


def test_no_truth_is_refused():
    with pytest.raises(BoxlessError, match="needs boxes in the test split"):
        evaluate(table(PREDICTIONS, pair()), table(TRUTH), vocabulary())


def test_a_diverged_model_is_refused():
    predictions = table(PREDICTIONS, pair(probabilities=[float("nan")] * 3))
    with pytest.raises(BoxlessError, match="diverged"):
        evaluate(predictions, table(TRUTH, pair()), vocabulary())


def test_seeds_give_mean_and_sample_deviation_in_the_same_order():
    seeds = [pd.DataFrame({"name": ["z", "a"], "recall": [x, None], "n": 3}) for x in (1.0, 3.0)]
    merged = over_seeds(seeds, ["recall"])
    assert list(merged) == ["name", "recall", "n", "recall_std", "seeds"]
    assert merged.iloc[0].tolist() == ["z", 2, 3, pytest.approx(2**0.5), 2]
    assert merged.recall.isna().tolist() == [False, True]
    assert over_seeds(seeds[:1], ["recall"]).recall_std.isna().all()


def test_a_class_called_mean_stays_apart_from_the_mean_over_classes():
    seeds = [pd.DataFrame({"class": ["cat", "mean", "mean"], "ap": [0, 2 * x, x]}) for x in (1, 3)]
    merged = over_seeds(seeds, ["ap"])
    assert merged[["class", "ap", "seeds"]].to_numpy().tolist() == [
        ["cat", 0, 2],
        ["mean", 4, 2],
        ["mean", 2, 2],
    ]
