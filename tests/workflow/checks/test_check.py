from pathlib import Path
from types import SimpleNamespace

import pytest
import typer
from decoded_frames import extract_frames
from tiny_models import save_untrained, scene
from video_files import write_video

from boxless.cli import check
from boxless.config.configuration import Config
from boxless.data.annotations import read_annotations
from boxless.data.formats.action_genome import VOCABULARY
from boxless.detection.detectors import pixels
from boxless.workflow.checks import disk
from boxless.workflow.checks.dataset import check_dataset
from boxless.workflow.checks.findings import Findings
from boxless.workflow.checks.media import check_media

SETTINGS = """
datasets:
  own: {format: table, root: own, detector: pixels, preset: small}
model: {class_embeddings: random}
"""
GOOD = "a.mp4,person,sitting on,chair,1"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config.yaml").write_text(SETTINGS)
    write_video(Path("own/a.mp4"), map(scene, range(30)))


def checked(*rows, **settings):
    Path("own/labels.csv").write_text("\n".join(["video,subject,predicate,object,time", *rows]))
    return check_dataset(Config.load(overrides={"datasets": {"own": settings}}), "own")


def test_a_sound_dataset_passes_with_no_detector_loaded(monkeypatch, capsys):
    monkeypatch.setattr(pixels.PixelDetector, "load", None)
    findings = checked(GOOD, "a.mp4,person,feeding,llama,1")
    assert findings.errors == []
    assert "never propose: llama (1). That leaves 1 of 2 labels" in str(findings)
    check("own")
    assert "Disk: about" in capsys.readouterr().out
    assert not Path("results").exists()


def test_the_seconds_outside_spans_are_counted_unless_the_videos_are_partly_labelled():
    def said(**settings):
        return str(check_dataset(Config.load(overrides={"datasets": {"own": settings}}), "own"))

    rows = "video,subject,predicate,object,start,end", "a.mp4,person,sitting on,chair,0,1"
    Path("own/labels.csv").write_text("\n".join(rows))
    assert '2.0 seconds of training video lie outside every span, and teach "not' in said()
    assert "not happening" not in said(partly_labelled=True)


def test_missing_corloc_is_a_warning_only_where_a_method_is_compared():
    rows = GOOD, "a.mp4,person,feeding,llama,2"
    assert "no CorLoc" in str(checked(*rows, compare=["patches"]))
    learning = checked(*rows, detector="learned")
    assert "patches" in learning.disk
    assert "no CorLoc" not in str(learning)


def test_all_faults_come_at_once():
    rows = ["b.mp4,person,on,llama,", GOOD, "a.mp4,person,,chair,", "a.mp4,person,on,chair,9:00"]
    findings = checked(*rows, model={"class_embeddings": "glove"})
    for part in ("row 2: there is no file", "row 4: it has no predicate", "row 5: the time is 540"):
        assert part in findings.errors[0]
    assert "glove.6B" in findings.errors[1]
    assert "llama" in findings.warnings[0]
    with pytest.raises(typer.Exit) as stop:
        check("own")
    assert stop.value.exit_code == 1


def test_every_missing_download_is_named():
    errors = "\n".join(
        check_dataset(Config.load(overrides={"compare": "sttran_pals"}), "ag").errors
    )
    for name in ("relationship.pkl", "person_bbox.pkl", "Charades", "x152c4.pth", "clipped.json"):
        assert name in errors


def test_a_corrupt_video_stops_the_run_unless_skipped():
    Path("own/b.mp4").write_text("not a video")
    rows = GOOD, "b.mp4,person,holding,book,"
    assert "b.mp4 is missing or corrupt" in checked(*rows).errors[0]
    skipping = checked(*rows, skip_unreadable=True)
    assert skipping.errors == []
    assert "b.mp4" in "".join(skipping.warnings)


def test_runs_that_could_learn_nothing_are_errors():
    assert "never propose: llama" in checked("a.mp4,person,feeding,llama,").errors[0]
    assert "true boxes" in checked(GOOD, compare=["sttran_supervised"]).errors[0]
    Path("data/detections").mkdir(parents=True)
    assert "a.mp4/000011.png" in checked(GOOD, detector="imported").errors[0]


def test_a_full_disk_is_an_error(monkeypatch):
    monkeypatch.setattr(disk.shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert "disk is too small" in checked(GOOD).errors[0]


def test_the_estimate_is_near_what_is_written():
    def size(folder):
        return sum(path.stat().st_size for path in Path(folder).rglob("*.*") if path.is_file())

    checked(GOOD)
    config = Config.load()
    frames = read_annotations(config.annotations("own")).frames
    extract_frames(frames, Path("own"), Path("frames"), skip_unreadable=False, threads=1)
    estimate = check_media(frames, Path("own"), Findings(), skips=False)
    assert size("frames") / 2 < estimate < size("frames") * 2

    experiments, detectors = [config.experiment("demo", "sttran_full")], config.values.detectors
    parts = disk.estimate_parts(experiments, detectors, VOCABULARY, 0, 0)
    assert parts["experiments"] == pytest.approx(2 * size(save_untrained(Path("model"))), rel=0.05)
