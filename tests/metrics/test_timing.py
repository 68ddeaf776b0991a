from math import nan

import numpy as np
import pandas as pd
import pytest
from scored_scenes import pair, vocabulary
from sklearn.metrics import average_precision_score
from timed_scenes import events, frames, span, spans

from boxless.metrics.timing import FIGURES, match_events, timed_frames, timing, timing_over_seeds
from boxless.tables import PREDICTIONS

WORDS = vocabulary()


def holding(frame, probability, **changes):
    return pair(frame=frame, object=1, probabilities=[probability, 0, 0]) | changes


def scored(pairs, true, found=(), on=None):
    true = spans(*true)
    matched = match_events(events(*found), true)
    return timing(
        PREDICTIONS.from_rows(pairs), matched, frames(5) if on is None else on, true, WORDS
    )[0]


def test_a_case_worked_by_hand():
    """Frames lie at 0, 1, 2, 3 and 4 s. The cup is held on the second and third, and the fifth."""
    pairs = [
        holding(1, 0.8),
        holding(2, 0.1),
        holding(2, 0.9, object=2),  # the better pair counts
        holding(3, 1.0, object_confidence=0.5),
        holding(4, 0.2),
        holding(5, 1.0, object_class="ball"),  # so the cup scores 0
    ]
    true = [span(1, 3), span(4, 5), span(0, 1, predicate="kick", object_class="ball")]
    found = [span(1, 2.5), span(0, 0.5), span(3, 4), span(0, 5, predicate="watch")]
    table = scored(pairs, true, found)
    held = 100 * (1 / 1 + 2 / 3 + 3 / 5) / 3  # true frames come first, third and fifth
    expected = [
        ["person", "hold", "cup", 2, held, 60, 100 / 3, 50, 3, nan],
        ["person", "kick", "ball", 1, 20, 20, nan, 0, 0, nan],
        [nan, "mean", nan, 3, (held + 20) / 2, 40, 100 / 3, 25, 3, 1],
    ]
    expected = pd.DataFrame(expected, columns=table.columns)
    pd.testing.assert_frame_equal(table, expected, check_dtype=False)


@pytest.mark.parametrize("seed", range(5))
def test_average_precision_is_scikit_learns_even_with_ties_and_frames_without_pairs(seed):
    random = np.random.default_rng(seed)
    on = pd.concat([frames(30, "a"), frames(20, "b")], ignore_index=True)
    true = [span(*sorted(random.choice(20, 2, replace=False)), video=video) for video in "aab"]
    pairs, best, holds = [], [], []
    for video, frame, time in on[["video", "frame", "time"]].to_numpy():
        own = random.integers(1, 5, (random.integers(3), 3)) / 4
        pairs += [
            holding(frame, chance, video=video, object=n, affinity=pull, subject_confidence=sure)
            for n, (chance, pull, sure) in enumerate(own)
        ]
        best.append(own.prod(axis=1).max(initial=0))
        holds.append(any(s["video"] == video and s["start"] <= time < s["end"] for s in true))
    row = scored(pairs[::-1], true, on=on).iloc[0]
    assert row.frame_ap == pytest.approx(100 * average_precision_score(holds, best))
    assert row.chance == pytest.approx(100 * np.mean(holds))


@pytest.mark.parametrize(
    ("true", "found", "matched"),
    [
        ([span(0.1, 0.7)], [span(0.1, 0.4)], [True]),
        ([span(0, 4)], [span(0, 1.99)], [False]),
        ([span(0, 4)], [span(0, 8.1)], [False]),
        ([span(0, 4)], [span(0, 4, score=0.4), span(0, 3, score=0.9)], [False, True]),
        ([span(0, 4), span(1, 5)], [span(1, 5, score=0.9), span(0, 2.5)], [True, True]),
        ([span(0, 4)], [span(0, 4, video="w"), span(0, 4, predicate="kick")], [False, False]),
    ],
)
def test_an_event_takes_one_free_span_that_it_overlaps_by_half(true, found, matched):
    assert match_events(events(*found), spans(*true)).matched.tolist() == matched


def test_a_span_between_two_frames_is_in_neither_mean_of_frames():
    table = scored([holding(1, 1)], [span(0, 1), span(1.2, 1.4, predicate="watch")])
    assert table[["frame_ap", "chance"]].iloc[1].isna().all()
    assert table[["frame_ap", "chance"]].iloc[-1].tolist() == [100, 20]


def test_with_no_predictions_the_figure_is_chance():
    assert scored([], [span(0, 2)])[["frame_ap", "chance"]].iloc[-1].tolist() == [40, 40]


def test_with_no_spans_there_is_only_an_empty_mean():
    [mean] = timing_over_seeds([scored([holding(1, 1)], [], on=frames(0))]).to_dict("records")
    assert (mean["predicate"], mean["spans"]) == ("mean", 0)
    assert pd.isna([mean[name] for name in FIGURES]).all()


def test_seeds_are_averaged():
    good, blind = scored([holding(1, 1)], [span(0, 1)], [span(0, 1)]), scored([], [span(0, 1)])
    mean = timing_over_seeds([good, blind]).iloc[-1]
    assert mean[[*FIGURES, "seeds"]].tolist() == [60, 20, 100, 50, 2]
    assert mean.frame_ap_std == pytest.approx(np.std([100, 20], ddof=1))


def test_only_test_videos_with_spans_are_scored():
    listed = [frames(1, "a").assign(split="train"), frames(1, "b").assign(time=nan), frames(1, "c")]
    assert timed_frames(pd.concat(listed)).video.tolist() == ["c"]
