import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scored_scenes import random_scenes, resamples, vocabulary
from sklearn.metrics import average_precision_score
from timed_scenes import events, frames, span, spans

from boxless.metrics import resampling
from boxless.metrics.comparison import compare
from boxless.metrics.recall import evaluate
from boxless.metrics.resampling import resampled_ap, resampled_ratio
from boxless.metrics.timing import match_events, timing

GAP, TRIALS = 0.05, 200


def interval(theirs, ours):
    return compare({"theirs": theirs, "ours": ours}).iloc[0]


def test_one_seed_on_videos_of_one_length_gives_the_paired_t_interval():
    theirs, ours = np.random.default_rng(0).uniform(0, 100, (2, 12))
    found = interval(resamples(theirs), resamples(ours))
    lower, upper = stats.ttest_rel(ours, theirs).confidence_interval()
    assert (found.experiment, found.other, found.videos, found.seeds) == ("ours", "theirs", 12, 1)
    assert found.difference == pytest.approx((ours - theirs).mean(), abs=1e-4)
    assert found.upper - found.lower == pytest.approx(upper - lower, rel=0.05)


def test_seeds_that_differ_alike_on_every_video_give_welchs_interval():
    videos, theirs, ours = np.arange(10.0), [20, 21, 25], [30, 40, 44]
    found = interval(*(resamples(*(videos + seed for seed in own)) for own in (theirs, ours)))
    expected = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    assert (found.lower, found.upper) == pytest.approx(expected, abs=1e-3)


def test_five_videos_give_a_difference_and_no_interval():
    found = interval(resamples([0] * 5), resamples([90] * 5))
    assert found.difference == pytest.approx(90)
    assert np.isnan([found.lower, found.upper]).all()
    assert interval(resamples([0] * 6), resamples([90] * 6)).lower > 0


def test_each_pair_is_compared_on_the_figures_that_both_have_and_with_affinity_if_any():
    learned = pd.concat([resamples([20] * 6), resamples([50] * 6, affinity=True)])
    rows = compare({"a": resamples([10] * 6), "b": learned, "m": resamples([1], figure="corloc")})
    assert rows[["figure", "experiment", "other"]].to_numpy().tolist() == [["with_r10", "b", "a"]]
    assert rows.difference[0] == pytest.approx(40)


def first_draw(videos):
    """The names of the videos that the first resample takes, with repeats."""
    _, drawn, *_ = resampling._draws(len(videos))
    return np.repeat(sorted(videos), drawn[:, 0].astype(int))


def copied(rows, drawn):
    return pd.concat(rows[rows.video == v].assign(video=f"{n}") for n, v in enumerate(drawn))


def test_a_resample_of_recall_is_the_recall_of_the_drawn_videos():
    tables = [rows.assign(video=(rows.frame**2 % 11).astype(str)) for rows in random_scenes(0)]
    scored, drawn = evaluate(*tables, vocabulary(2)), first_draw(tables[1].video.unique())
    again = evaluate(*(copied(rows, drawn) for rows in tables), vocabulary(2))
    rows = scored.resamples()
    assert len(rows) == 12
    for row in rows.itertuples():
        constraint, k = row.figure.split("_r")
        wanted = f"constraint == '{constraint}' and k == {k} and affinity == {row.affinity}"
        expected = [run.recall.query(wanted).recall.item() for run in (scored, again)]
        assert [row.value, row.resampled[0]] == pytest.approx(expected, abs=1e-4)


def test_a_resample_of_timing_is_the_timing_of_the_drawn_videos():
    predictions, names = random_scenes(0)[0], ["v0", "v1", "v2", "v3"]
    true = [span(0, 5, video="v0"), span(3, 9, video="v1"), span(2, 8, video="v3")]
    true = spans(*true, span(1, 7, video="v2", object_class="ball"), span(6, 9, video="v0"))
    found = [
        span(0, 4, video="v0"),
        span(0, 1, video="v1"),
        span(0, 1, video="v1", predicate="kick"),
    ]
    tables = (
        predictions,
        match_events(events(*found), true),
        pd.concat(frames(12, v) for v in names),
    )

    def timed(tables):
        return timing(*(rows.reset_index(drop=True) for rows in tables), vocabulary(2))

    (table, rows), drawn = timed([*tables, true]), first_draw(names)
    assert len(set(drawn)) < len(names)
    assert rows.figure.tolist() == ["frame_ap", "event_precision", "event_recall"]
    whole = table.iloc[-1]
    again = timed([copied(each, drawn) for each in (*tables, true)])[0].iloc[-1]
    assert rows.value.tolist() == pytest.approx(whole[rows.figure].tolist())
    assert rows.resampled.str[0].tolist() == pytest.approx(again[rows.figure].tolist(), abs=1e-4)


def test_resampled_ap_is_scikit_learns_with_the_draws_as_weights():
    random = np.random.default_rng(0)
    videos, holds, scores = random.integers(8, size=90), random.random(90) < 0.4, random.random(90)
    found = resampled_ap([(holds, scores.round(1))], pd.Series(videos))["resampled"][0]
    weights = np.bincount(first_draw(range(8)), minlength=8)[videos]
    expected = average_precision_score(holds, scores.round(1), sample_weight=weights)
    assert found == pytest.approx(100 * expected)


def simulated_recall(random, lengths, seeds, by_frame=False):
    """Two experiments' rows, and their true difference.

    A frame's chance of a hit depends on its video, on the experiment and the seed in that video,
    and on the seed. With one seed, the truth is that of the two trained models.
    """
    videos, hard, sides = len(lengths), random.uniform(0.35, 0.6, len(lengths)), []
    luck = random.normal(0, 0.03, (2, seeds))
    names = np.arange(lengths.sum()) if by_frame else np.arange(videos).repeat(lengths)
    rows = pd.DataFrame({"video": names, "kind": 0, "count": 1})
    for side, gain in enumerate([0, GAP]):
        suits = hard + gain + random.uniform(-0.15, 0.15, videos)
        chances = suits + luck[side, :, None] + random.uniform(-0.05, 0.05, (seeds, videos))
        hits = random.random((seeds, len(rows))) < chances.repeat(lengths, axis=1)
        sides.append([resampled_ratio(rows.assign(hits=each), names) for each in hits])
    return sides, 100 * (GAP + (luck[1, 0] - luck[0, 0] if seeds == 1 else 0))


def simulated_ap(random, lengths, seeds):
    """Two equally good experiments, on three triplets that each hold in a part of some videos."""
    videos, sides = np.arange(len(lengths)).repeat(lengths), []
    present = random.random((3, len(lengths))) < 0.5
    present[:, 0] = True
    holds = present[:, videos] & (random.random((3, len(videos))) < 0.6)
    for _ in range(2):
        offsets, runs = random.normal(size=present.shape)[:, videos], []
        for skill in random.normal(1.5, 0.15 * (seeds > 1), seeds):
            scores = skill * holds + offsets + random.normal(0, 0.5, holds.shape)
            runs.append(resampled_ap(zip(holds, scores, strict=True), pd.Series(videos)))
        sides.append(runs)
    return sides, 0


def coverage(simulate, videos, seeds, trials=TRIALS, kept=None, **options):
    random, covered = np.random.default_rng(0), 0
    for _ in range(trials):
        lengths = np.ceil(random.lognormal(3, 0.6, videos)).astype(int)
        sides, truth = simulate(random, lengths, seeds, **options)
        key = {"figure": "any", "affinity": False}
        found = interval(*(pd.DataFrame(run | key for run in runs[:kept]) for runs in sides))
        covered += found.lower <= truth <= found.upper
    print(
        f"{simulate.__name__}, {videos} videos, {seeds} seeds, {kept}, {options}:", covered / trials
    )
    return covered / trials


@pytest.fixture
def _few_draws(monkeypatch):
    monkeypatch.setattr(resampling, "DRAWS", 100)


@pytest.mark.slow
@pytest.mark.usefixtures("_few_draws")
@pytest.mark.parametrize(
    ("simulate", "videos", "seeds"),
    [
        (simulated_recall, 8, 1),
        pytest.param(simulated_recall, 8, 3, marks=pytest.mark.long),
        pytest.param(simulated_recall, 100, 1, marks=pytest.mark.long),
        (simulated_recall, 100, 3),
        (simulated_ap, 30, 1),
        pytest.param(simulated_ap, 30, 3, marks=pytest.mark.long),
    ],
)
def test_the_interval_covers_as_often_as_it_claims(simulate, videos, seeds):
    """Of 200 exact intervals, under 92% cover once in 40 runs, and all once in 30,000."""
    assert 0.92 <= coverage(simulate, videos, seeds) < 1


@pytest.mark.slow
@pytest.mark.usefixtures("_few_draws")
@pytest.mark.parametrize(("seeds", "shortcut"), [(1, {"by_frame": True}), (3, {"kept": 1})])
def test_drawing_frames_or_leaving_out_seeds_would_not_cover(seeds, shortcut):
    assert coverage(simulated_recall, 100, seeds, trials=100, **shortcut) < 0.9
