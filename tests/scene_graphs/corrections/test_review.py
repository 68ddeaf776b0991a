"""Precision from a reviewed sample."""

import numpy as np
import pytest
from audited_results import WORDS, crowded_scene, numbered, records_of
from scipy.stats import hypergeom

from boxless.scene_graphs.corrections.review import interval, review_queue, reviewed_precision

SEVERAL = WORDS.model_copy(update={"max_subjects": 2})


@pytest.fixture(scope="module")
def partition():
    return records_of(crowded_scene(0, 30)).partition


def answered(matches, verdict, review=True):
    plain = {"verdict": verdict, "review": review, "predicates": ""}
    return [row | plain for row in matches.to_dict("records")]


@pytest.mark.parametrize(("matches", "reviewed"), [(30, 10), (480, 20), (480, 100), (20_000, 100)])
def test_the_interval_covers_any_true_precision_at_least_as_often_as_it_claims(matches, reviewed):
    counts = np.arange(reviewed + 1)
    lower, upper = np.array([interval(right, reviewed, matches) for right in counts]).T
    true = np.unique(np.linspace(0, matches, 31).astype(int))[:, None]
    chances = np.exp(hypergeom.logpmf(counts, matches, true, reviewed))
    ours = (lower - 1e-9 <= true / matches) & (true / matches <= upper + 1e-9)
    exact = (chances.cumsum(1) > 0.025) & (chances[:, ::-1].cumsum(1)[:, ::-1] > 0.025)
    covered, by_exact = ((chances * inside).sum(1) for inside in (ours, exact))
    assert covered.min() >= 0.95
    assert covered.mean() < by_exact.mean() + 0.01  # so it is not needlessly wide


def test_a_whole_review_leaves_no_doubt():
    assert interval(3, 4, 4) == (0.75, 0.75)


def test_only_a_reviews_answers_count_and_only_up_to_the_first_gap(partition):
    queue = review_queue(partition, numbered(), SEVERAL)
    rows = [
        *answered(queue[:3], "right"),
        *answered(queue[3:4], "wrong"),
        *answered(queue[:20], "wrong", review=False),
        *answered(queue[5:9], "wrong"),
    ]
    estimate = reviewed_precision(review_queue(partition, numbered(*rows), SEVERAL))
    assert (estimate["matches"], estimate["reviewed"], estimate["precision"]) == (
        len(queue),
        4,
        0.75,
    )


def test_the_order_is_random_and_is_kept_among_the_matches_that_remain(partition):
    def order(pairs, seed=0):
        queue = review_queue(pairs, numbered(), SEVERAL, seed)
        return list(zip(queue.video, queue.subject, queue.object, strict=True))

    whole, part = order(partition), order(partition.iloc[::-2])
    assert sorted(whole) != whole != order(partition, seed=1)
    assert part == [match for match in whole if match in part]
