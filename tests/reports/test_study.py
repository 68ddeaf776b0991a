"""All the videos of one `boxless predict` together, and the same command run again."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from pympi import Eaf
from scripted_studies import (
    FALLING,
    HOLDING,
    UNLABELLED,
    VOCABULARY,
    clip,
    event,
    write_study,
)
from tiny_models import save_untrained, scene
from video_files import write_video

from boxless import BoxlessError
from boxless.cli.predict import predict
from boxless.reports import study
from boxless.scene_graphs.prediction import Export, samples
from boxless.scene_graphs.prediction.events import EventFinder
from boxless.scene_graphs.prediction.graphs import Entity, SceneGraph, Triplet
from boxless.scene_graphs.prediction.results import Options, write_results
from boxless.scene_graphs.prediction.sources import Source
from boxless.storage import digests

LOW = 0.05  # a threshold that an untrained model reaches
TOGETHER = "events.csv", "totals.csv", "index.html"

# In busy.mp4, cups are held over 1–6 s, 10–14 s and 18–20 s: 5 + 4 + 2 = 11 of its 20 s.
BY_HAND = """\
video,subject,predicate,object,count,total_seconds,share,mean_seconds,first_onset,video_seconds,text,draft,fault,format_version
day1/busy.mp4,person,falling,,1,1.5,0.075,1.5,0.0,20.0,person falling,false,,1
day1/busy.mp4,person,holding,chair,1,4.0,0.2,4.0,2.0,20.0,person holding chair,false,,1
day1/busy.mp4,person,holding,cup,3,11.0,0.55,3.666667,1.0,20.0,person holding cup,false,,1
day1/busy.mp4,person,sitting_on,chair,0,0.0,0.0,,,20.0,person sitting on chair,false,,1
'=calm.mp4,person,falling,,0,0.0,0.0,,,8.0,person falling,false,,1
'=calm.mp4,person,holding,chair,0,0.0,0.0,,,8.0,person holding chair,false,,1
'=calm.mp4,person,holding,cup,0,0.0,0.0,,,8.0,person holding cup,false,,1
'=calm.mp4,person,sitting_on,chair,0,0.0,0.0,,,8.0,person sitting on chair,false,,1
broken.mp4,person,falling,,,,,,,,person falling,false,It is corrupt.,1
broken.mp4,person,holding,chair,,,,,,,person holding chair,false,It is corrupt.,1
broken.mp4,person,holding,cup,,,,,,,person holding cup,false,It is corrupt.,1
broken.mp4,person,sitting_on,chair,,,,,,,person sitting on chair,false,It is corrupt.,1
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_untrained(tmp_path_factory.mktemp("trained") / "model")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def written(monkeypatch):
    """The names of the inputs whose results were written."""
    names, write = [], study.write_results

    def noted(found, source, options):
        names.append(source.name)
        return write(found, source, options)

    monkeypatch.setattr(study, "write_results", noted)
    return names


def film(name, frames=6, **options):
    return write_video(Path(name), (scene(step, **options) for step in range(frames)))


def run(model, out="out", inputs=("in",), **options):
    usual = {"threshold": LOW, "overlay": False}
    predict(list(map(Path, inputs)), model, Path(out), **usual | options)


def contents(folder):
    """But for the digest by which a page knows its folder."""
    own = digests.digest_of(str(Path(folder).resolve())).encode()
    files = (path for path in Path(folder).iterdir() if path.is_file())
    return {path.name: path.read_bytes().replace(own, b"") for path in files}


def test_totals_equal_a_case_worked_by_hand(tmp_path):
    held = [
        event(HOLDING, 18, 20),
        *(event(HOLDING, 1, 5), event(HOLDING, 2, 3, track=2), event(HOLDING, 4, 6, track=3)),
        *(event(HOLDING, 10, 12), event(HOLDING, 12, 14, track=4)),  # which only touch
    ]
    clips = [
        clip(tmp_path, "day1/busy.mp4", 20, *held, event(FALLING, 0, 1.5), event(UNLABELLED, 2, 6)),
        clip(tmp_path, "=calm.mp4", 8),
        clip(tmp_path, "broken.mp4", fault="It is corrupt."),
    ]
    files = write_study(tmp_path, clips)
    assert files.totals.read_text() == BY_HAND
    events = pd.read_csv(files.events, dtype=str, keep_default_na=False)
    assert events.video.tolist() == ["day1/busy.mp4"] * 8 + ["broken.mp4"]
    assert events.subject_track.tolist() == [*"11231411", ""]
    assert events.fault.tolist() == [""] * 8 + ["It is corrupt."]


def test_every_clip_is_named_where_nothing_is_counted(tmp_path):
    clips = [clip(tmp_path, "calm.mp4", 8), clip(tmp_path, "broken.mp4", fault="It is corrupt.")]
    files = write_study(tmp_path, clips, VOCABULARY.model_copy(update={"triplets": ()}))
    rows = pd.read_csv(files.totals, dtype=str, keep_default_na=False)
    assert rows[["video", "count"]].to_numpy().tolist() == [["calm.mp4", "0"], ["broken.mp4", ""]]


def test_the_totals_of_a_draft_say_so(tmp_path):
    files = write_study(tmp_path, [clip(tmp_path, "a.mp4", 8, event(HOLDING, 1, 2), is_draft=True)])
    assert pd.read_csv(files.totals).draft.tolist() == [True] * 3


def test_a_finished_clip_can_still_be_exported(model, written, capsys):
    film("in/a.mp4")
    run(model)
    run(model, export=list(Export))
    assert written == ["a.mp4"]
    assert "html,eaf,boris.xlsx,vtt}" in capsys.readouterr().out
    assert len(Eaf("out/a.eaf").annotations) == len(pd.read_csv("out/a.events.csv")) > 0


def test_a_folder_gives_each_clips_events_and_names_what_failed(model, tmp_path):
    film("in/day/a.mp4")
    film("in/calm.mp4", person=False)
    Path("in/broken.mp4").write_text("not a video")
    Path("in/broken.png").write_text("not a picture")
    with pytest.raises(BoxlessError, match="2 of 4 inputs failed"):
        run(model, inputs=[tmp_path / "in"])

    own, events = pd.read_csv("out/day/a.events.csv"), pd.read_csv("out/events.csv")
    assert set(own.video) == {"day/a.mp4"}
    listed = events[events.fault.isna()][own.columns].reset_index(drop=True)
    pd.testing.assert_frame_equal(listed, own, check_dtype=False)
    totals = pd.read_csv("out/totals.csv").groupby("video")
    assert totals["count"].max().fillna(-1).to_dict() == {
        "broken.mp4": -1,
        "calm.mp4": 0,
        "day/a.mp4": 1,
    }
    assert set(totals.size()) == {own.text.nunique()}
    for name in TOGETHER:
        text = Path("out", name).read_text()
        assert "The video broken.mp4 is missing or corrupt" in text
        assert tmp_path.name not in text


def test_clips_of_one_name_are_told_apart_by_their_folders(model):
    for name in ("in/monday/a.mp4", "in/monday/b.mp4", "in/tuesday/a.mp4"):
        film(name)
    run(model, inputs=["in/monday"])
    run(model, inputs=["in/monday", "in/tuesday"])
    names = ["monday/a.mp4", "monday/b.mp4", "tuesday/a.mp4"]
    assert pd.read_csv("out/totals.csv").video.unique().tolist() == names
    assert [pd.read_csv(f"out/{stem}.events.csv").video[0] for stem in ("a", "b", "a-2")] == names


def test_a_finished_clip_is_neither_read_nor_written_and_needs_no_detector(
    model, written, monkeypatch
):
    monkeypatch.setattr(digests, "SETTLING_NS", -(10**9))
    film("in/a.mp4")
    run(model, overlay=True)
    before = contents("out")
    monkeypatch.setattr(samples, "Proposer", lambda *_: pytest.fail("The detector was loaded."))
    monkeypatch.setattr(digests, "content_digest", lambda file: pytest.fail(f"{file} was read."))
    run(model, overlay=True)
    assert (written, contents("out")) == (["a.mp4"], before)


def test_a_run_that_was_interrupted_and_given_more_clips_equals_a_fresh_one(
    model, written, monkeypatch
):
    film("in/b.mp4")
    film("in/c.mp4", 7)
    write_page = study.write_video_page

    def interrupted(source, *others):
        if source.name == "c.mp4":
            raise KeyboardInterrupt
        write_page(source, *others)

    with monkeypatch.context() as patch:
        patch.setattr(study, "write_video_page", interrupted)
        with pytest.raises(KeyboardInterrupt):
            run(model)
    film("in/a.mp4", 8)
    written.clear()
    run(model)
    assert written == ["a.mp4", "c.mp4"]
    run(model, "fresh")
    assert contents("out") == contents("fresh")


@pytest.mark.parametrize(
    "change", ["video", "model", "interval", "threshold", "top", "a.mp4", "a.html", "a.events.csv"]
)
def test_a_run_after_a_change_equals_a_fresh_one(model, monkeypatch, change):
    monkeypatch.setattr(digests, "SETTLING_NS", -(10**9))
    video, own = film("in/a.mp4"), shutil.copytree(model, Path("model"))
    run(own, overlay=True)
    before, then = contents("out"), video.stat().st_mtime_ns
    if change == "video":
        os.utime(film(video, 7), ns=(then, then))
    elif change == "model":
        save_untrained(own, "sttran_baseline")
    elif change == "a.mp4":
        Path("out", change).unlink()
    elif change.startswith("a."):
        os.truncate(Path("out", change), 10)
    options = {"interval": 0.2, "threshold": 1, "top": 1}
    for out in ("out", "fresh"):
        run(own, out, overlay=True, **{name: options[name] for name in options.keys() & {change}})
    assert contents("out") == contents("fresh")
    assert (contents("out") == before) == change.startswith("a.")


def test_an_action_with_no_object_has_none_in_reused_graphs():
    person, nothing = (Entity(0, name, 1, (8, 8, 28, 56), 1) for name in ("person", ""))
    falling = Triplet(person, "falling", nothing, 0.9, 0.9, 1, "person falling")
    graphs = [SceneGraph(1, 0, 96, 64, (person,), (falling,))]
    scripted = SimpleNamespace(vocabulary=VOCABULARY, key=lambda *_: "", predict=lambda *_: graphs)
    scripted.finder = EventFinder
    source, options = Source(film("a.mov"), Path("a")), Options(1, 0.3, top=None, overlay=False)
    for is_reused in (False, True):
        outcome = write_results(scripted, source, options)
        assert (outcome.is_reused, [each.object for each in outcome.events]) == (is_reused, [""])


def test_the_users_own_files_and_edited_totals_are_kept(model, caplog):
    film("in/a.mov")
    mine = {Path("in/index.html"): "my site", Path("in/events.csv"): "my coding"}
    for path, text in mine.items():
        path.write_text(text)
    run(model, "in")
    mine[Path("in/totals.csv")] = Path("in/totals.csv").read_text() + "my own sum\n"
    Path("in/totals.csv").write_text(mine[Path("in/totals.csv")])
    for _ in range(2):
        caplog.clear()
        run(model, "in")
    assert {path: path.read_text() for path in mine} == mine
    ours = {name for name in contents("in") if "-" in name}
    assert ours == {"events-2.csv", "totals-2.csv", "index-2.html"}
    assert 'href="totals-2.csv"' in Path("in/index-2.html").read_text()
    assert caplog.messages[0].endswith("picture: in/events.csv, in/index.html, in/totals.csv")


def test_clips_may_have_the_names_of_the_studys_files(model, written):
    names = ["events.mp4", "index.mp4", "totals.mp4"]
    for name in names:
        film(f"in/{name}")
    for _ in range(2):
        run(model)
    assert written == names
    for table in TOGETHER[:2]:
        assert pd.read_csv(Path("out", table)).video.unique().tolist() == names
    assert '"link":"index-2.html"' in Path("out/index.html").read_text()
    assert "<title>index.mp4" in Path("out/index-2.html").read_text()


def test_a_detector_that_cannot_load_is_not_the_fault_of_each_clip(model, monkeypatch):
    def refuse(*_):
        raise BoxlessError("The weights are damaged.")

    film("in/a.mp4")
    film("in/b.mp4")
    monkeypatch.setattr(samples, "Proposer", refuse)
    with pytest.raises(BoxlessError, match=r"^The weights are damaged\.$"):
        run(model)
    assert contents("out") == {}
