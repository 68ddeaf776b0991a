import json
import shutil
import subprocess
import sys
from itertools import count, islice

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from tiny_models import save_untrained, scene
from video_files import write_video

import boxless
from boxless import BoxlessError
from boxless.cli.predict import predict
from boxless.data.media.decoding import Frame, probe_video, sample_frames
from boxless.scene_graphs.models import windows
from boxless.scene_graphs.prediction import samples
from boxless.scene_graphs.prediction.highlights import headlines
from boxless.scene_graphs.prediction.rows import SCENE_GRAPHS
from boxless.workflow.runtime import origins


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_untrained(tmp_path_factory.mktemp("trained") / "model")


def clip(path, frames=6, **options):
    return write_video(path, map(scene, range(frames)), **options)


def still(path, rgb=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(scene() if rgb is None else rgb).save(path)
    return path


def test_importing_boxless_is_light():
    code = "import sys, boxless.cli; print({'torch', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_files_and_python_agree(model, tmp_path):
    video = clip(tmp_path / "a.mp4", 12)
    predict([video], model, tmp_path / "out")
    graphs = list(boxless.Predictor(str(model)).predict(str(video)))
    frames = json.loads((tmp_path / "out/a.json").read_text())["frames"]
    table = SCENE_GRAPHS.read(tmp_path / "out/a.parquet")

    assert [(frame["frame"], frame["time"]) for frame in frames] == [(1, 0), (6, 0.5), (11, 1)]
    scores = [triplet.score for graph in graphs for triplet in graph.triplets]
    assert [triplet["score"] for frame in frames for triplet in frame["triplets"]] == scores
    assert table["score"].tolist() == pytest.approx(scores)
    best = graphs[0].triplets[0]
    assert best.score == max(triplet.score for triplet in graphs[0].triplets)
    factors = best.subject.confidence, best.object.confidence, best.probability, best.affinity
    assert best.score == pytest.approx(np.prod(factors), rel=1e-4)
    assert frames[0]["entities"][frames[0]["triplets"][0]["subject"]]["name"] == "person"
    assert table["object_x1"][0] == best.object.box[0]


def test_text_reads_in_the_predicates_direction(model, tmp_path):
    found = boxless.Predictor(model)
    [graph] = found.predict(still(tmp_path / "a.png"))
    texts = {t.predicate: t.text for t in graph.triplets if t.object.name == "chair"}
    spatial = texts.keys() & {"above", "beneath", "in_front_of", "behind", "on_the_side_of"}
    assert spatial
    assert all(texts[name] == f"chair {name.replace('_', ' ')} person" for name in spatial)
    drawn = headlines(graph, found.vocabulary, 2)
    best = list(dict.fromkeys(triplet.object for triplet in graph.triplets))[:2]
    assert {triplet.object for triplet in drawn} == set(best)
    assert all(triplet.predicate in found.vocabulary.phrases for triplet in drawn)


def test_chunks_change_nothing_in_sttran(model, tmp_path, monkeypatch):
    pictures = [scene(step, person=step not in (3, 4, 5, 7)) for step in range(11)]
    video, found = write_video(tmp_path / "a.mp4", pictures), boxless.Predictor(model)
    whole = list(found.predict(video, 0))
    monkeypatch.setattr(windows, "WINDOW_FRAMES", 3)
    parts = list(found.predict(video, 0))
    assert [graph.frame for graph in parts if not graph.triplets] == [4, 5, 6, 8]
    for one, other in zip(whole, parts, strict=True):
        expected = [triplet.score for triplet in one.triplets]
        assert [triplet.score for triplet in other.triplets] == pytest.approx(expected, rel=1e-3)


def in_a_darker_room(rgb):
    return np.where((rgb == 235).all(axis=2, keepdims=True), 150, rgb).astype(np.uint8)


def test_nothing_crosses_a_cut(model, tmp_path, monkeypatch):
    later = [in_a_darker_room(scene(5))] * 17
    found = boxless.Predictor(model)
    video = write_video(tmp_path / "a.mp4", [scene()] * 13 + later)
    graphs = list(found.predict(video))
    assert [(graph.frame, graph.shot) for graph in graphs[2:5]] == [(11, 0), (14, 1), (16, 1)]
    before, after = (
        {e.track for g in part for e in g.entities} for part in (graphs[:3], graphs[3:])
    )
    assert len(before) == len(after) == len(graphs[0].entities)
    assert before.isdisjoint(after)
    spans = {(event.start, event.end) for event in found.events(video, threshold=0.001)}
    assert spans == {(0, 1.3), (1.3, 3)}

    # The first frame after the cut is scored as if the video began there.
    rest = [frame._replace(shot=0) for frame in sample_frames(video, 0.5) if frame.shot]
    monkeypatch.setattr(samples, "sample_frames", lambda *_: rest)
    ours, theirs = graphs[3], next(found.predict(video))
    assert [t.score for t in ours.triplets] == pytest.approx(
        [t.score for t in theirs.triplets], rel=1e-3
    )


@pytest.fixture
def detected(monkeypatch):
    """The files in which anything was detected."""
    files, sample = [], samples.Sampler.__call__
    monkeypatch.setattr(
        samples.Sampler,
        "__call__",
        lambda self, file, interval: files.append(file) or sample(self, file, interval),
    )
    return files


def test_another_threshold_detects_nothing_and_equals_a_fresh_run(model, tmp_path, detected):
    video = write_video(tmp_path / "a.mp4", [scene()] * 13 + [in_a_darker_room(scene())] * 9)
    predict([video], model, tmp_path / "again", threshold=1, overlay=False)
    assert pd.read_csv(tmp_path / "again/a.events.csv").empty
    predict([video], model, tmp_path / "again", threshold=0.001)
    assert detected == [video]
    reused = (tmp_path / "again").rename(tmp_path / "reused")  # a page knows its folder
    predict([video], model, tmp_path / "again", threshold=0.001)
    assert detected == [video, video]
    assert len(pd.read_csv(tmp_path / "again/a.events.csv"))
    for name in ("a.json", "a.parquet", "a.events.csv", "a.html", "a.mp4"):
        assert (tmp_path / "again" / name).read_bytes() == (reused / name).read_bytes()


@pytest.mark.parametrize("change", ["video", "model", "interval", "plug-in", "edited", "cut short"])
def test_stale_graphs_are_never_reused(model, tmp_path, detected, monkeypatch, change):
    video, document = clip(tmp_path / "a.mp4", 12), tmp_path / "out/a.json"
    own = shutil.copytree(model, tmp_path / "model")
    predict([video], own, tmp_path / "out", overlay=False)
    if change == "video":
        clip(video, 13)
    elif change == "model":
        save_untrained(own, "sttran_baseline")
    elif change == "plug-in":
        monkeypatch.setattr(origins, "origins_of", lambda *_: {"plug-in mine": "other code"})
    elif change == "edited":
        document.write_text(document.read_text().replace('"book"', '"cup"'))
    elif change == "cut short":
        document.write_text("".join(document.read_text().splitlines(keepends=True)[:2]))
    predict([video], own, tmp_path / "out", 1 if change == "interval" else 0.5, overlay=False)
    assert detected == [video, video]


def test_graphs_arrive_before_the_video_ends(tmp_path, monkeypatch):
    steps = count()
    endless = (Frame(step + 1, step / 2, scene(step)) for step in steps)
    monkeypatch.setattr(samples, "sample_frames", lambda *_: endless)
    found = boxless.Predictor(save_untrained(tmp_path / "model", "dsgdetr_baseline"))
    [graph] = islice(found.predict(clip(tmp_path / "a.mp4")), 1)
    assert graph.triplets[0].affinity is None
    assert next(steps) == windows.WINDOW_FRAMES


def test_overlay_keeps_speed_and_rotation(model, tmp_path):
    video = clip(tmp_path / "a.mp4", 9, rate=29.97, rotation=90)
    predict([video], model, tmp_path / "out")
    source, overlay = probe_video(video), probe_video(tmp_path / "out/a.mp4")
    assert (overlay.rate, overlay.frame_count) == (source.rate, 9)
    assert (overlay.width, overlay.height) == (426, 640)
    [frame] = json.loads((tmp_path / "out/a.json").read_text())["frames"]
    assert (frame["width"], frame["height"]) == (64, 96)
    [person] = [entity for entity in frame["entities"] if entity["name"] == "person"]
    assert person["box"] == pytest.approx([8, 68, 56, 88], abs=3)
    drawn = next(sample_frames(tmp_path / "out/a.mp4", 0)).rgb
    assert np.abs(drawn[560, 100].astype(int) - scene()[20, 12]).max() < 20


@pytest.mark.parametrize("shape", [(1, 1), (63, 95), (3, 2501)])
def test_any_size_has_an_overlay(model, tmp_path, shape):
    rgb = np.array(Image.fromarray(scene()).resize(shape[::-1]))
    # The same bytes under another suffix are a video of one frame.
    video = still(tmp_path / "b.png", rgb).rename(tmp_path / "b.video")
    predict([still(tmp_path / "a.png", rgb), video], model, tmp_path / "out")
    overlay = probe_video(tmp_path / "out/b.mp4")
    assert Image.open(tmp_path / "out/a.png").size == (overlay.width, overlay.height)
    assert min(overlay.width, overlay.height) >= 360


def test_nothing_found_gives_empty_results(model, tmp_path):
    predict([still(tmp_path / "a.png", scene(person=False))], model, tmp_path / "out")
    assert SCENE_GRAPHS.read(tmp_path / "out/a.parquet").empty
    [frame] = json.loads((tmp_path / "out/a.json").read_text())["frames"]
    assert frame["triplets"] == []


def test_results_replace_only_their_own(model, tmp_path):
    first, second = still(tmp_path / "x/a.png"), still(tmp_path / "y/a.png", scene(5))
    bystander = tmp_path / "x/a-2.json"
    bystander.write_text("mine")
    before = first.read_bytes()
    for inputs in ([first, second, first], [second], [tmp_path / "x"]):
        predict(inputs, model, tmp_path / "x")
        written = set(tmp_path.glob("x/*.json")) - {bystander}
        sources = {path.name: json.loads(path.read_text())["source"] for path in written}
        assert sources == {"a-3.json": str(first), "a-4.json": str(second)}
    assert (first.read_bytes(), bystander.read_text()) == (before, "mine")


def test_bad_inputs_cost_the_others_nothing(model, tmp_path):
    (tmp_path / "empty").mkdir()
    still(tmp_path / "in/day/good.png")
    (tmp_path / "in/broken.mp4").write_text("not a video")
    inputs = [tmp_path / name for name in ("absent.mp4", "empty", "in")]
    with pytest.raises(BoxlessError, match=r"(?s)3 of 4 inputs.*absent.*empty.*broken"):
        predict(inputs, model, tmp_path / "out", overlay=False)
    assert {path.name for path in (tmp_path / "out/day").iterdir()} == {"good.json", "good.parquet"}
    assert not list((tmp_path / "out").rglob("*broken*"))


def test_unusable_models_say_why(model, tmp_path):
    with pytest.raises(BoxlessError, match=r"Did you mean .*model"):
        boxless.Predictor(model.parent)
    with pytest.raises(BoxlessError, match="imported detections"):
        boxless.Predictor(save_untrained(tmp_path / "model", detector="imported"))
    (tmp_path / "model/settings.json").write_text('{"format_version": 1, "blueprint": {}}')
    with pytest.raises(BoxlessError, match="damaged"):
        boxless.Predictor(tmp_path / "model")
    with pytest.raises(BoxlessError, match="interval"):
        boxless.Predictor(model).predict(still(tmp_path / "a.png"), float("nan"))
