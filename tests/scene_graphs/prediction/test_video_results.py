"""What a video gets beyond a picture: tracks, events, moving boxes and a page."""

import json
import re
import shutil
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from browser import PHONE, chromium
from tiny_models import save_untrained, scene
from video_files import write_video

import boxless
from boxless.cli.predict import predict
from boxless.data.formats.action_genome import VOCABULARY
from boxless.data.media.decoding import sample_frames
from boxless.reports.page.video import write_video_page
from boxless.scene_graphs.models import windows
from boxless.scene_graphs.prediction.events import EventFinder
from boxless.scene_graphs.prediction.graphs import Entity, SceneGraph, Triplet
from boxless.scene_graphs.prediction.highlights import Highlighter
from boxless.scene_graphs.prediction.overlay import write_video_overlay
from boxless.scene_graphs.prediction.results import Options, read_graphs, write_results
from boxless.scene_graphs.prediction.rows import SCENE_GRAPHS
from boxless.scene_graphs.prediction.sources import Source
from boxless.vocabulary import Vocabulary

HOSTILE = "=</script><img src=x onerror=alert(1)>"
LOW = 0.05  # a threshold that an untrained model reaches


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_untrained(tmp_path_factory.mktemp("trained") / "model")


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Three seconds, in the third sample of which the person is missed."""
    pictures = (scene(step // 2, person=step != 10) for step in range(30))
    return write_video(tmp_path_factory.mktemp("in") / "a.mp4", pictures)


def graph_of(frame, *relations):
    """At 10 frames a second. A relation is a predicate, an object, its track and x, and a score."""
    person = Entity(0, "person", 1, (20, 100, 120, 340), 1)
    triplets = [
        Triplet(person, verb, Entity(n, name, 1, (x, 200, x + 60, 300), track), score, 1, 1, verb)
        for n, (verb, name, track, x, score) in enumerate(relations, 1)
    ]
    entities = (person, *(triplet.object for triplet in triplets))
    return SceneGraph(frame, (frame - 1) / 10, 640, 360, entities, tuple(triplets))


def test_a_track_holds_across_chunks_and_a_miss(model, video, monkeypatch):
    monkeypatch.setattr(windows, "WINDOW_FRAMES", 2)
    graphs = list(boxless.Predictor(model).predict(video))
    assert [bool(graph.triplets) for graph in graphs] == [True, True, False, True, True, True]
    things = {(entity.name, entity.track) for graph in graphs for entity in graph.entities}
    assert len(things) == len(dict(things)) == len(set(dict(things).values())) == 4


def test_files_and_python_give_the_same_tracks_and_events(model, video, tmp_path):
    predict([video], model, tmp_path, threshold=LOW, overlay=False)
    found = boxless.Predictor(model)
    graphs, events = list(found.predict(video)), found.events(video, threshold=LOW)
    written = pd.read_csv(tmp_path / "a.events.csv").drop(columns="format_version")
    written = written.replace({np.nan: None})  # only a draft has ranks
    assert written.to_dict("records") == [asdict(each) | {"video": "a.mp4"} for each in events]
    assert " ".join(written.columns[:8]) == (
        "subject subject_track predicate object object_track start end score"
    )
    assert (0, 3) in {(event.start, event.end) for event in events}
    assert list(read_graphs(tmp_path / "a.json")) == graphs
    tracks = [triplet.object.track for graph in graphs for triplet in graph.triplets]
    assert SCENE_GRAPHS.read(tmp_path / "a.parquet").object_track.tolist() == tracks


def test_results_are_not_inputs_and_spare_a_page_of_the_users(model, video, tmp_path, caplog):
    shutil.copy(video, tmp_path / "a.mov")
    for _ in range(2):
        predict([tmp_path], model, tmp_path, threshold=1)
    suffixes = {path.name.removeprefix("a.") for path in tmp_path.glob("a*")}
    assert suffixes == {"mov", "json", "parquet", "mp4", "events.csv", "html"}
    assert "Passed over" not in caplog.text
    assert pd.read_csv(tmp_path / "a.events.csv").empty

    earlier = json.loads((tmp_path / "a.json").read_text())
    del earlier["threshold"], earlier["frames"]
    (tmp_path / "a.json").write_text(json.dumps(earlier)[:-1] + ', "frames": [\n]}')
    (tmp_path / "a.html").write_text("mine")
    predict([tmp_path / "a.mov"], model, tmp_path, overlay=False)
    assert (tmp_path / "a.html").read_text() == "mine"
    assert (tmp_path / "a-2.html").exists()


def test_colours_follow_tracks_and_faint_pairs_are_left_out():
    highlighter, chair = Highlighter(VOCABULARY), ("sitting_on", "chair", 2, 0, 0.5)
    first = dict(highlighter(graph_of(1, chair), None).colours)
    for track in range(3, 30):
        relations = ("holding", "book", track, 0, 0.9), chair, ("sitting_on", "bed", 99, 0, 0.004)
        shown = highlighter(graph_of(track, *relations), None)
        assert [entity.track for entity in shown.entities] == [1, track, 2]
        assert shown.colours.items() >= first.items()
        assert len({shown.colours[n] for n in (1, 2, track)}) == 3


@pytest.mark.parametrize(
    ("shot", "expected"), [(0, [200, 260, 320, 380, 440, 500, 500]), (1, [200] * 5 + [500] * 2)]
)
def test_a_box_moves_evenly_between_samples_of_one_shot(tmp_path, shot, expected):
    source = write_video(tmp_path / "a.mp4", [np.zeros((360, 640, 3), np.uint8)] * 7)
    graphs = [graph_of(frame, ("holding", "book", 2, x, 0.9)) for frame, x in [(1, 200), (6, 500)]]
    graphs[1] = replace(graphs[1], shot=shot)
    highlighter = Highlighter(VOCABULARY)
    write_video_overlay(source, (highlighter(each, None) for each in graphs), tmp_path / "b.mp4")
    rows = (frame.rgb[285, 150:].max(axis=1) for frame in sample_frames(tmp_path / "b.mp4", 0))
    lefts = [150 + np.flatnonzero(row > 100)[0] for row in rows]
    assert lefts == pytest.approx(expected, abs=2)


class Scripted:
    """In place of a Predictor: the person sits throughout, and holds a thing from 1.25 s on."""

    vocabulary = Vocabulary.of_words(["person"], ["holding", "sitting_on"], ["chair", HOSTILE])
    finder = EventFinder

    def key(self, *_):
        return ""

    def predict(self, *_):
        for frame in range(1, 30, 5):
            held = [("holding", HOSTILE, 12, 300, 0.8)] * (frame > 11)
            yield graph_of(frame, ("sitting_on", "chair", 2, 200, 0.9), *held)


@pytest.mark.parametrize(("overlay", "bottom"), [(False, 944), (True, 472)])
def test_the_pages_boxes_allow_for_the_padding_of_a_strip(tmp_path, overlay, bottom):
    strip = write_video(tmp_path / "in" / "a.mp4", [np.zeros((180, 640, 3), np.uint8)] * 30)
    source = Source(strip, tmp_path / "a")
    outcome = write_results(Scripted(), source, Options(0.5, 0.3, top=None, overlay=False))
    write_video_page(source, outcome, source.overlay if overlay else strip, tmp_path)
    moments = json.loads(re.search(r'id="moments".*?>(.*)</script>', source.page.read_text())[1])
    assert moments[0]["boxes"]["1"][2:] == [188, bottom]


@pytest.mark.slow
def test_the_page_plays_seeks_filters_and_fits_a_phone(video, tmp_path):
    source = Source(video, tmp_path / "50% #1 ü?")
    outcome = write_results(Scripted(), source, Options(0.5, 0.3, top=None, overlay=True))
    write_video_page(source, outcome, source.overlay, tmp_path)
    assert pd.read_csv(source.events).object.tolist() == ["chair", f"'{HOSTILE}"]
    with chromium(tmp_path) as browser:
        browser.open(source.page)
        assert browser.run("return player.duration") == 3
        assert browser.texts(".node title") == ["person 1", "chair 2"]
        browser.run("$$('#rows button')[1].focus()")
        browser.press("Enter")
        assert browser.run("return player.currentTime") == 1.25
        edges = ["person 1 sitting on chair 2", f"person 1 holding {HOSTILE} 12"]
        assert browser.texts(".edge title") == edges
        spare = "node.children[1].getBBox().width - node.children[2].getBBox().width"
        assert min(browser.each(".node", spare)) > 0
        found = {"SITTING_on": 1, "person": 2, "chair 2": 1, "2": 1, "sofa": 0, "": 2}
        for words, count in found.items():
            browser.run(f"search.value = {words!r}; search.dispatchEvent(new Event('input'))")
            assert len(browser.texts("#rows li")) == count

        browser.open(source.page, size=PHONE).tap("#rows li:last-child button")
        assert browser.run("return player.currentTime") == 1.25
        assert browser.run("return document.documentElement.scrollWidth") == PHONE[0]
