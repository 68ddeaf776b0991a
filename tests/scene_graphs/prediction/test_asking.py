"""`boxless predict --ask`, on a tiny OWL and a tiny SigLIP with random weights."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
import yaml
from coloured_squares import save_tiny_siglip
from tiny_detectors import save_tiny_detector
from tiny_models import scene
from typer.testing import CliRunner
from video_files import write_video

import boxless
from boxless.cli import app
from boxless.cli.predict import predict
from boxless.config.configuration import Config
from boxless.detection.detectors.open.looks import Looker
from boxless.detection.siglip import Viewer
from boxless.scene_graphs.prediction.asking import Asking

QUESTIONS = ["person holding cup", "person sitting on chair", "person falling"]
KNOWN = ["person", "dog", "holding", "washing", "sitting", "falling", "cup", "chair"]


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    owl = save_tiny_detector(folder / "owl", "owlvit")
    detector = {"model": str(owl), "calibration": {"slope": 1, "offset": 0}, "max_detections": 9}
    words = {"model": save_tiny_siglip(folder / "siglip", KNOWN, 16), "slope": 5}
    return {"detectors": {"open": detector}, "words": words}


@pytest.fixture
def clips(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(settings))
    (tmp_path / "clips").mkdir()
    write_video(tmp_path / "clips/a.mp4", [scene(step) for step in range(15)])
    return tmp_path / "clips"


def ask(clips, typed, out="found", **options):
    predict([clips], None, clips.parent / out, ask=typed, overlay=False, **options)
    return pd.read_csv(clips.parent / out / "events.csv", keep_default_na=False)


def assert_same_answers(ours, theirs):
    """Tracks are numbered among all that was asked for."""
    ours, theirs = (t.drop(columns=["subject_track", "object_track"]) for t in (ours, theirs))
    assert len(ours)
    pd.testing.assert_frame_equal(*(t.reset_index(drop=True) for t in (ours, theirs)), rtol=1e-3)


def test_questions_need_no_model_and_give_the_usual_files(clips):
    words = [word for question in QUESTIONS for word in ("--ask", question)]
    done = CliRunner().invoke(app, ["predict", "clips", *words, "--out", "found"])
    assert done.exit_code == 0, done.output
    assert "subject: person | predicate: sitting on | object: chair" in done.output
    assert "subject: person | predicate: falling | object: none" in done.output
    assert "draft" in done.output
    written = {path.name for path in (clips.parent / "found").glob("[!.]*")}
    own = {f"a.{suffix}" for suffix in ("json", "parquet", "mp4", "html", "events.csv")}
    assert written == own | {"events.csv", "totals.csv", "index.html"}
    events = pd.read_csv("found/a.events.csv")
    assert set(events.text) == set(QUESTIONS)
    for _, moments in events.groupby("text"):
        assert moments["rank"].tolist() == list(range(1, len(moments) + 1))
        assert moments.score.is_monotonic_decreasing
    graphs = pd.read_parquet("found/a.parquet")
    assert (graphs.subject_track > 0).all()
    assert (graphs.object_x2 > graphs.object_x1).all()


def test_an_answer_does_not_depend_on_the_other_questions(clips):
    others = [*QUESTIONS, "dog sitting on chair", "person washing dog", "person washing cup"]
    together = ask(clips, others)
    for question in ("person holding cup", "person falling", "dog sitting on chair"):
        shutil.rmtree("found")
        assert_same_answers(ask(clips, [question]), together[together.text == question])


@pytest.mark.parametrize("out", ["found", "beside"])
def test_other_predicates_of_the_same_things_need_no_picture(clips, monkeypatch, out):
    later = ["person washing cup", "person sitting"]
    fresh = ask(clips, later)
    shutil.rmtree("found")
    ask(clips, QUESTIONS[:2])
    for network in (Looker, Viewer):
        monkeypatch.setattr(network, "__init__", lambda *_: pytest.fail("A picture was read."))
    assert_same_answers(ask(clips, later, out), fresh)


def test_what_was_seen_is_not_reused_once_it_is_stale_or_damaged(clips):
    first = ask(clips, QUESTIONS)
    for features in clips.parent.glob("found/*/seen/*/*/views/features.f16"):
        features.write_bytes(np.ones(features.stat().st_size // 2, np.float16).tobytes())
    assert_same_answers(ask(clips, QUESTIONS, "again"), first)
    write_video(clips / "a.mp4", [255 - scene(step) for step in range(15)])
    edited = ask(clips, QUESTIONS)
    assert edited.score.tolist() != first.score.tolist()
    shutil.rmtree("found")
    assert_same_answers(ask(clips, QUESTIONS), edited)


def test_a_file_of_questions_and_python_give_what_the_command_gives(clips):
    typed = ask(clips, QUESTIONS)
    file = clips.parent / "questions.txt"
    file.write_text("# mine\r\n" + "\r\n".join(QUESTIONS) + "\r\n\r\n", encoding="utf-16")
    assert_same_answers(ask(clips, [], questions=file), typed)
    values = Config.load().values
    predictor = boxless.Predictor(ask=Asking.of(QUESTIONS, values.detectors["open"], values.words))
    events = predictor.events("clips/a.mp4")
    assert [e.score for e in events] == pytest.approx(typed.score.tolist(), rel=1e-3)


def test_a_view_is_what_siglip_makes_of_the_square_round_the_box(settings):
    name, rgb = settings["words"]["model"], np.repeat(np.repeat(scene(), 4, 0), 4, 1)
    (view,) = Viewer(name).views(rgb, torch.tensor([[100.0, 50, 140, 150]]))
    pixels = transformers.AutoImageProcessor.from_pretrained(name)(rgb[45:155, 65:175])
    model = transformers.SiglipModel.from_pretrained(name)
    plain = model.vision_model(torch.as_tensor(pixels["pixel_values"][0])[None]).pooler_output[0]
    torch.testing.assert_close(view, plain / plain.norm())


@pytest.mark.parametrize(
    ("model", "questions", "fault"),
    [(None, [], "either --model"), ("m", QUESTIONS, "either --model"), (None, ["cup"], "commas")],
)
def test_a_command_that_asks_nothing_clear_writes_nothing(clips, model, questions, fault):
    with pytest.raises(boxless.BoxlessError, match=fault):
        predict([clips], model, clips.parent / "found", ask=questions)
    assert not (clips.parent / "found").exists()
