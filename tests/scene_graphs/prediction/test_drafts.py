"""A draft's moments, on curves that are worked by hand."""

import pytest

from boxless.scene_graphs.prediction.drafts import DraftFinder
from boxless.scene_graphs.prediction.events import EventFinder
from boxless.scene_graphs.prediction.graphs import Entity, SceneGraph, Triplet

CUP = Entity(2, "cup", 1, (0, 0, 1, 1), 9)


def triplet(predicate, score, track=1):
    person = Entity(track, "person", 1, (0, 0, 9, 9), track)
    return Triplet(person, predicate, CUP, score, score, None, f"person {predicate} cup")


def found(finder, frames, cut=None):
    """Each frame is a list of triplets, and lies one second after the last."""
    for n, triplets in enumerate(frames):
        shot = int(cut is not None and n >= cut)
        finder.add(SceneGraph(n + 1, float(n), 9, 9, (), tuple(triplets), shot))
    return finder.finish(len(frames))


def moments(scores, threshold=0.3):
    events = found(DraftFinder(threshold), [[triplet("holding", score)] for score in scores])
    return [(event.rank, event.start, event.end, round(event.score, 4)) for event in events]


def test_a_moment_lasts_while_it_keeps_half_of_its_peak():
    scores = [0.01, 0.06, 0.1, 0.08, 0.04, 0.01, 0.2, 0.01]
    assert moments(scores) == [(1, 5.5, 6.5, 0.2), (2, 0.5, 3.5, 0.08)]


def test_the_best_three_are_given_however_low_and_so_are_all_over_the_threshold():
    scores = [0.001, 0, 0.004, 0, 0.003, 0, 0.002, 0, 0.005]
    assert [score for *_, score in moments(scores)] == [0.005, 0.004, 0.003]
    assert [score for *_, score in moments(scores, 0.002)] == [0.005, 0.004, 0.003, 0.002]


def test_each_question_is_ranked_alone_and_a_second_subject_needs_the_threshold():
    frame = [triplet("holding", 0.9), triplet("holding", 0.5, track=2), triplet("washing", 0.01)]
    frame.append(triplet("washing", 0.009, track=2))
    events = found(DraftFinder(), [frame] * 3)
    assert [(e.predicate, e.rank, e.subject_track, e.start, e.end) for e in events] == [
        ("holding", 1, 1, 0, 3),
        ("holding", 2, 2, 0, 3),
        ("washing", 1, 1, 0, 3),
    ]


def test_a_moment_ends_at_a_cut():
    frames = [[triplet("holding", 0.5, track)] for track in (1, 1, 2, 2)]
    assert [(e.start, e.end) for e in found(DraftFinder(), frames, cut=2)] == [(0, 2), (2, 4)]


@pytest.mark.parametrize(("missed", "spans"), [(3, [(0, 7)]), (4, [(0, 1.5), (5.5, 8)])])
def test_a_moment_outlasts_only_a_short_miss_of_its_object(missed, spans):
    seen = [[triplet("holding", 0.5)]] * 2
    events = found(DraftFinder(), [*seen, *[[]] * missed, *seen])
    assert [(event.start, event.end) for event in events] == spans


def test_a_video_with_no_subject_has_no_moment():
    assert found(DraftFinder(), [[], []]) == found(DraftFinder(), []) == []


@pytest.mark.parametrize(("own", "predicates"), [({}, []), ({"holding": 0.1}, ["holding"])])
def test_a_predicate_may_have_its_own_threshold(own, predicates):
    frames = [[triplet("holding", 0.2), triplet("washing", 0.2)]] * 4
    assert [e.predicate for e in found(EventFinder(own_thresholds=own), frames)] == predicates
