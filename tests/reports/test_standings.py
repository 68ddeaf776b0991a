import numpy as np
from scored_scenes import resamples

from boxless.metrics.comparison import compare
from boxless.reports.standings import BOLD, BOUND, FEW_VIDEOS, ONE_SEED, Standings
from boxless.storage.csv_files import read_result_csv, write_csv

LEVEL, NOISE = np.full(8, 50.0), np.array([-9, 9] * 4)


def standings(bounds=(), **by_video):
    return Standings(compare({name: resamples(*own) for name, own in by_video.items()}), bounds)


def test_a_lead_within_the_noise_is_shared_even_if_a_closer_one_is_not():
    found = standings(noisy=[LEVEL - 3 + NOISE], first=[LEVEL], steady=[LEVEL - 1])
    assert found.best("with_r10") == ["first", "noisy"]
    assert (
        found.verdict("with_r10") == "first has the highest, 50.0, but cannot be told from noisy."
    )
    assert found.legend == f"{BOLD} {ONE_SEED}"


def test_a_clear_lead_wins_and_a_bound_is_no_rival():
    seeds = {"ours": [LEVEL, LEVEL], "theirs": [LEVEL - 5] * 2, "boxes": [LEVEL + 9] * 2}
    found = standings(["boxes"], **seeds)
    assert found.verdict("with_r10") == (
        "ours wins: its 50.0 is 5.0 points ahead of theirs (95% interval: 5.0 to 5.0)."
    )
    assert found.legend == f"{BOLD} {BOUND}"


def test_equal_models_and_few_videos_have_no_winner():
    assert standings(a=[LEVEL], b=[LEVEL]).best("with_r10") == ["a", "b"]
    few = standings(a=[[0, 0]], b=[[90, 90]])
    assert few.best("with_r10") == ["b", "a"]
    assert FEW_VIDEOS in few.legend


def test_one_experiment_is_not_the_best():
    found = standings(alone=[LEVEL])
    assert (found.best("with_r10"), found.verdict("with_r10"), found.legend) == ([], "", "")


def test_names_that_look_like_numbers_are_read_back(tmp_path):
    write_csv(compare({"007": resamples(LEVEL), "1": resamples(LEVEL - 1)}), tmp_path / "c.csv")
    assert Standings(read_result_csv(tmp_path / "c.csv")).best("with_r10") == ["007"]
