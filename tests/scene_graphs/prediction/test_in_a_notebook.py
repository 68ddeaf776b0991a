import io
import json
import pickle
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from tiny_models import save_untrained, scene
from video_files import write_video

import boxless
from boxless.cli.predict import predict
from boxless.data.media.decoding import decode_frames
from boxless.data.media.pictures import write_picture
from boxless.scene_graphs.prediction.results import read_graphs
from boxless.storage.csv_files import read_result_csv

LOW = 0.05  # a threshold that an untrained model reaches


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It holds a model, a video, a picture, and in `out` what the command makes of them."""
    folder = tmp_path_factory.mktemp("notebook")
    write_video(folder / "a.mp4", map(scene, range(12)))
    write_picture(scene(), folder / "b.png")
    model = save_untrained(folder / "model")
    predict([folder / "a.mp4", folder / "b.png"], model, folder / "out", threshold=LOW)
    return folder


@pytest.fixture
def predictor(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return boxless.Predictor("model")


def test_graphs_give_the_table_that_the_command_writes(predictor):
    graphs, written = list(predictor.predict("a.mp4")), pd.read_parquet("out/a.parquet")
    pd.testing.assert_frame_equal(boxless.graph_table(iter(graphs)), written)
    assert len(boxless.graph_table(graphs[1])) == len(graphs[1].triplets) > 0
    assert boxless.graph_table([]).dtypes.equals(written.dtypes)
    both = boxless.graph_table([*graphs, *predictor.predict("out/../b.png")])
    assert both.video.unique().tolist() == ["a.mp4", "out/../b.png"]


def test_events_give_the_table_that_the_command_writes(predictor, folder):
    written = read_result_csv(folder / "out/a.events.csv")
    table = boxless.event_table(predictor.events("a.mp4", threshold=LOW), "a.mp4")
    assert len(table)
    pd.testing.assert_frame_equal(table.drop(columns="rank"), written.drop(columns="rank"))
    assert list(boxless.event_table([], "a.mp4")) == list(written)


def test_a_pictures_graph_shows_itself_as_its_overlay(predictor, monkeypatch, tmp_path):
    [graph], overlay = predictor.predict("b.png"), np.array(Image.open("out/b.png"))
    monkeypatch.chdir(tmp_path)
    assert np.array_equal(Image.open(io.BytesIO(graph._repr_png_())), overlay)
    assert not np.array_equal(graph.draw(top=1), overlay)
    assert np.array_equal(replace(graph, time=1).draw(), overlay)


def test_a_videos_graph_is_drawn_on_its_own_frame(predictor, folder):
    *_, graph = predictor.predict("a.mp4")
    bare = np.array(replace(graph, entities=(), triplets=()).draw().resize((96, 64)), int)
    frames = decode_frames(folder / "a.mp4", range(1, 13))
    nearest = min(frames, key=lambda frame: np.abs(frame.rgb - bare).mean())
    assert nearest.number == graph.frame == 11
    assert np.abs(np.array(graph.draw().resize((96, 64))) - bare).max() > 100


def test_a_graph_holds_no_picture_and_stores_no_more_than_its_frame(predictor, folder):
    graphs, stored = list(predictor.predict("a.mp4")), list(read_graphs(folder / "out/a.json"))
    assert graphs == stored
    keys = ["frame", "time", "width", "height", "entities", "triplets", "shot"]
    assert list(json.loads((folder / "out/a.json").read_text())["frames"][0]) == keys
    assert list(json.loads(json.dumps(asdict(graphs[0])))) == keys
    drawn = graphs[0].draw()
    pickled = pickle.dumps(graphs[0])
    assert len(pickled) - len(pickle.dumps(stored[0])) < scene().nbytes / 4
    assert pickle.loads(pickled).draw() == drawn


def test_a_graph_without_its_file_says_so(predictor, folder, tmp_path):
    write_picture(scene(), tmp_path / "gone.png")
    [graph] = predictor.predict(tmp_path / "gone.png")
    (tmp_path / "gone.png").unlink()
    with pytest.raises(boxless.BoxlessError, match=r"gone\.png is missing"):
        graph.draw()
    [stored] = read_graphs(folder / "out/b.json")
    assert stored._repr_png_() is None
    with pytest.raises(boxless.BoxlessError, match="has no file"):
        stored.draw()
