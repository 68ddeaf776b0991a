"""A method's detector on new pictures: alone, and within the detector learned."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from coloured_squares import CPU, painted, trainer_on, training_things
from PIL import Image
from places import TESTS
from video_files import write_video

import boxless
from boxless import BoxlessError
from boxless.cli.predict import predict
from boxless.config.configuration import Config
from boxless.core.boxes import CORNERS, iou
from boxless.data.demo.palette import CLASS_COLOURS
from boxless.data.media.decoding import probe_video
from boxless.data.media.pictures import write_picture
from boxless.detection.detector import Picture
from boxless.detection.proposals import Proposer
from boxless.scene_graphs.models.storage import save_model
from boxless.scene_graphs.settings import Blueprint
from boxless.vocabulary import Vocabulary

pytestmark = pytest.mark.slow

JAR = [90, 30, 140, 80]
WORDS = Vocabulary.of_words(["person"], ["holding"], ["book", "door", "jar"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patches") / "detector"
    trainer_on(training_things()).train().save(folder)
    return folder


def with_a_person(rgb):
    rgb[10:70, 10:34], rgb[90:115, 10:40] = CLASS_COLOURS["person"][0], CLASS_COLOURS["book"][0]
    return rgb


def learned(folder, **settings):
    config = Config.load(overrides={"detectors": {"learned": {"base": "pixels", **settings}}})
    return config.proposals("demo", "learned").with_learned(folder)


def test_boxes_are_written_as_json_a_table_and_an_overlay(folder, tmp_path, capsys):
    write_picture(painted(("jar", JAR)), tmp_path / "a.png")
    video = write_video(tmp_path / "b.mp4", [painted(("door", JAR))] * 6)
    predict([tmp_path / "a.png", video], folder, tmp_path / "out")

    assert "boxes in 2 of 2 sampled frames" in capsys.readouterr().out
    [frame] = json.loads((tmp_path / "out/a.json").read_text())["frames"]
    best, table = frame["entities"][0], pd.read_parquet(tmp_path / "out/a.parquet")
    assert (best["name"], frame["triplets"]) == ("jar", [])
    assert iou(best["box"], JAR, inclusive=False) > 0.7
    assert table.loc[0, [*CORNERS]].tolist() == pytest.approx(best["box"])
    assert (
        pd.read_parquet(tmp_path / "out/b.parquet").query("id == 0").name.tolist() == ["door"] * 2
    )
    x, y = 4 * round(best["box"][0]) + 2, 4 * 55
    edge = np.array(Image.open(tmp_path / "out/a.png"))[y, x - 4 : x + 4]
    assert [0x56, 0xB4, 0xE9] in edge.tolist()
    assert probe_video(tmp_path / "out/b.mp4").frame_count == 6

    [graph] = boxless.Predictor(folder).predict(tmp_path / "a.png")
    pd.testing.assert_frame_equal(boxless.graph_table(graph).assign(video="a.png"), table)
    assert np.array_equal(graph.draw(), Image.open(tmp_path / "out/a.png"))


def test_a_detector_of_release_1_predicts(tmp_path):
    stored = TESTS / "stored/format-1/localization"
    write_picture(with_a_person(painted()), tmp_path / "a.png")
    found = boxless.Predictor(stored / "detector")
    [graph] = found.predict(tmp_path / "a.png")
    assert found.vocabulary.classes == ("bag", "chair", "phone/camera", "sandwich")
    assert graph.entities
    assert all(0 <= x1 < x2 <= 160 for x1, _, x2, _ in (e.box for e in graph.entities))
    with pytest.raises(BoxlessError, match=r"Did you mean .*detector"):
        boxless.Predictor(stored)


def test_a_damaged_detector_says_so(folder, tmp_path):
    settings = shutil.copytree(folder, tmp_path / "detector") / "settings.json"
    settings.write_text(settings.read_text().replace("channels", "other"))
    with pytest.raises(BoxlessError, match="damaged"):
        boxless.Predictor(settings.parent)


@pytest.mark.parametrize(("keep", "by_base"), [(None, {"person", "book"}), ("Person", {"person"})])
def test_the_base_finds_what_is_kept_and_the_rest_is_learned(folder, keep, by_base):
    settings = learned(folder, keep=keep)
    words = Vocabulary.of_words(["person"], ["holding"], ["book", "jar"])
    [found] = Proposer(settings, words, CPU)(
        [Picture("a", 1, with_a_person(painted(("jar", JAR))))]
    )
    assert set(found.labels) == {*by_base, "jar (learned)"}
    assert iou(found.boxes_xyxy[found.classes.index("jar")], JAR, inclusive=False) > 0.6
    assert found.features.shape == (len(found.labels), 64)
    assert found.union.shape == (len(found.labels) - 1, 64, 1, 1)


def test_a_model_holds_what_its_detector_learned(folder, tmp_path):
    results = shutil.copytree(folder, tmp_path / "results")
    recipe = Config.load().experiment("demo", "sttran_full").recipe(seed=0)
    blueprint = Blueprint(recipe=recipe, feature_width=64, union_channels=64, single_frames=False)
    torch.manual_seed(0)
    save_model(blueprint.network(WORDS), learned(results, keep=["person"]), tmp_path / "model")
    shutil.rmtree(results)
    write_picture(with_a_person(painted(("jar", JAR))), tmp_path / "a.png")

    [graph] = boxless.Predictor((tmp_path / "model").rename(tmp_path / "moved")).predict(
        tmp_path / "a.png"
    )
    assert "person holding jar" in [triplet.text for triplet in graph.triplets]
    assert str(tmp_path) not in (tmp_path / "moved/settings.json").read_text()


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"keep": ["persn"]}, "Did you mean 'person'"),
        ({"keep": ["jar"]}, "'jar', which its base cannot find"),
        ({"keep": ["book"]}, "No subject can be proposed"),
        ({"base": "detrr"}, "no backend 'detrr'"),
        ({"base": "imported"}, "runs as it is"),
        ({"base": "learned"}, "detectors.learned.base"),
        ({"method": "patch"}, "Did you mean 'patches'"),
    ],
)
def test_faulty_settings_are_named(folder, settings, said):
    with pytest.raises(BoxlessError, match=said):
        Proposer(learned(folder, **settings), WORDS, CPU)
