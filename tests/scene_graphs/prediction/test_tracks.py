"""Tracks and events on made-up detections, two frames a second."""

import pickle

import numpy as np
import pytest

from boxless import BoxlessError
from boxless.data.media.decoding import VideoInfo
from boxless.detection.frame_proposals import FrameProposals
from boxless.scene_graphs.prediction.events import EventFinder
from boxless.scene_graphs.prediction.graphs import Entity, SceneGraph, Triplet
from boxless.scene_graphs.prediction.sampling import frames_around_boxes
from boxless.scene_graphs.prediction.tracks import Tracker

PERSON, CUP = Entity(0, "person", 1, (0, 0, 9, 9), 1), Entity(1, "cup", 1, (0, 0, 5, 5), 2)
VIDEO = VideoInfo(rate=10, frame_count=200, width=640, height=480)
START, END = [1, 6, 11, 16], [181, 186, 191, 196]  # its frames that have given boxes


def thing(x, name="cup", look=(1, 0), confidence=0.9, side=20):
    return name, confidence, (x, 100, x + side, 100 + side), look


def proposals(things):
    names, confidences, boxes, looks = zip(*things, strict=True) if things else [()] * 4
    detections = list(names), list(names), np.array(confidences), np.reshape(boxes, (-1, 4))
    features = np.reshape(looks, (-1, 2)).astype(np.float16)
    return FrameProposals("v", 1, 640, 480, *detections, [], [], features, None)


def tracks(*frames, step=0.5):
    tracker = Tracker()
    return [tracker.follow(step * n, proposals(things)) for n, things in enumerate(frames)]


def graph(time, score):
    """A score of None is a frame in which the cup was missed."""
    triplets = [Triplet(PERSON, "holding", CUP, score, 1, 1, "person holding cup")]
    return SceneGraph(1, time, 9, 9, (PERSON, CUP), () if score is None else tuple(triplets))


def events(scores, step=0.5):
    finder = EventFinder()
    for n, score in enumerate(scores):
        finder.add(graph(step * n, score))
    return finder.finish(step * len(scores))


def spans(scores, step=0.5):
    return [(event.start, event.end) for event in events(scores, step)]


def test_a_small_thing_keeps_its_track_with_no_overlap_and_in_any_order():
    frames = [[thing(30 * n), thing(500)][:: (-1) ** n] for n in range(4)]
    assert tracks(*frames) == [[1, 2], [2, 1], [1, 2], [2, 1]]


def test_another_class_or_a_far_place_is_another_thing():
    assert tracks([thing(0)], [thing(0, "book")], [thing(600)]) == [[1], [2], [3]]


def test_a_track_outlasts_a_brief_miss_but_not_a_long_one():
    assert tracks([thing(0)], [], [], [thing(0)])[-1] == [1]
    assert tracks([thing(0)], *[[]] * 10, [thing(0)])[-1] == [2]


def test_a_long_interval_is_no_miss():
    assert tracks([thing(0)], [thing(0)], step=60) == [[1], [1]]


def test_features_tell_apart_two_that_are_equally_near():
    before = [thing(100), thing(160, look=(0, 1))]
    assert tracks(before, [thing(129, look=(0, 1)), thing(131)])[-1] == [2, 1]


def test_a_doubtful_second_box_does_not_take_the_track():
    person = {"name": "person", "side": 200}
    doubled = [thing(40, **person), thing(0, **person, confidence=0.25)]
    assert tracks([thing(0, **person)], doubled, [thing(0, **person)]) == [[1], [1, 2], [1]]


def test_an_event_runs_from_halfway_between_samples_to_halfway():
    [event] = events([0, 0, 0, 0.8, 0.6, 0.8, 0.6, 0, 0, 0])
    assert str(event) == "person holding cup 1.2–3.2 s 0.70"
    assert (event.subject_track, event.object_track, event.start, event.end) == (1, 2, 1.25, 3.25)


@pytest.mark.parametrize("lapse", [[0], [None], [None] * 3, [0.25] * 8])
def test_a_lapse_does_not_end_an_event(lapse):
    scores = [0.9] * 4 + lapse + [0.9] * 4
    assert spans(scores) == [(0, len(scores) / 2)]


@pytest.mark.parametrize("pause", [0, None])
def test_a_pause_does(pause):
    assert spans([0.9] * 4 + [pause] * 10 + [0.9] * 4) == [(0, 1.75), (6.75, 9)]


@pytest.mark.parametrize("around", [0, None])
def test_one_high_frame_is_no_event(around):
    assert spans([around] * 4 + [0.9] + [around] * 4) == []


def test_smoothing_is_in_seconds_whatever_the_interval():
    assert spans([0.9] * 20 + [0] * 4 + [0.9] * 20, step=0.1) == [(0, 4.4)]


def test_ten_minutes_leave_no_more_in_memory_than_one():
    tracker, finder, sizes = Tracker(), EventFinder(), {}
    for n in range(1200):
        tracker.follow(n / 2, proposals([thing(0, name=f"class {n % 50:02}")]))
        finder.add(graph(n / 2, 0.9))
        if n in (120, 1199):
            sizes[n] = len(pickle.dumps([tracker, finder]))
    assert sizes[1199] < 1.1 * sizes[120]


@pytest.mark.parametrize("threshold", [0, 1.5, float("nan")])
def test_a_threshold_that_is_no_score_is_refused(threshold):
    with pytest.raises(BoxlessError, match="threshold"):
        EventFinder(threshold)


@pytest.mark.parametrize(
    ("boxed", "interval", "spans", "tracks"),
    [
        (START + END, 0.5, [(0, 1.75), (17.75, 20)], 2),
        (START + END, 0, [(0, 1.75), (17.75, 20)], 2),
        (START, 0.5, [(0, 1.75)], 1),
        (END, 0.5, [(17.75, 20)], 1),
        ([1, 191], 0.5, [], 2),
        (range(1, 201), 0.5, [(0, 20)], 1),
        (range(1, 201, 20), 0.5, [(0, 20)], 1),
        (range(1, 201, 50), 5, [(0, 20)], 1),
    ],
)
def test_nothing_lasts_through_time_without_boxes(boxed, interval, spans, tracks):
    tracker, finder, seen = Tracker(), EventFinder(), set()
    for number in frames_around_boxes(boxed, interval, VIDEO):
        time = (number - 1) / VIDEO.rate
        seen.update(tracker.follow(time, proposals([thing(0)] if number in boxed else [])))
        finder.add(graph(time, 0.9 if number in boxed else None))
    assert [(event.start, event.end) for event in finder.finish(VIDEO.duration)] == spans
    assert len(seen) == tracks


def test_a_tools_uneven_steps_are_no_gaps():
    boxed = [1 + round(n * 12.5) for n in range(16)]
    assert frames_around_boxes(boxed, 0.5, VIDEO) == boxed
