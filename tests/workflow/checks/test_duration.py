from pathlib import Path

import pytest
import torch
from decoded_frames import extract_frames
from tiny_models import scene
from video_files import write_video

from boxless.config.configuration import Config
from boxless.core.components import Cost
from boxless.data.annotations import read_annotations
from boxless.detection.detectors.pixels import PixelDetector
from boxless.detection.kept_proposals import write_shard
from boxless.storage.digests import file_digest
from boxless.tables import PICTURES
from boxless.workflow.checks import duration
from boxless.workflow.checks.dataset import check_dataset
from boxless.workflow.runtime.keeping import store_of
from boxless.workflow.stages.proposals import Proposals

SETTINGS = """
datasets:
  own: {format: table, root: own, detector: pixels, preset: small, shards: 1}
model: {class_embeddings: random}
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """The dataset has three videos of one frame, and the machine has eight usual cores."""
    monkeypatch.chdir(tmp_path)
    Path("config.yaml").write_text(SETTINGS)
    label(*"abc")
    monkeypatch.setattr(duration, "visible_gpus", list)
    monkeypatch.setattr(duration, "real_cores", lambda: 8)
    monkeypatch.setattr(duration, "measure_flops", lambda cores: cores * duration.USUAL_FLOPS)
    monkeypatch.setattr(PixelDetector, "cost", Cost(0, 600, 60))


def label(*names):
    for name in names:
        write_video(Path(f"own/{name}.mp4"), [scene(ord(name))])
    rows = [f"{name}.mp4,person,sitting on,chair,train" for name in names]
    Path("own/labels.csv").write_text("\n".join(["video,subject,predicate,object,split", *rows]))


def estimate(**overrides):
    findings = check_dataset(Config.load(overrides=overrides), "own")
    [line] = [fact for fact in findings.facts if fact.startswith("Time:")]
    return line


def test_the_time_follows_the_speed_the_usable_cores_and_a_gpu(monkeypatch):
    assert "detection 30 min" in estimate()
    assert "detection 10 min" in estimate(datasets={"own": {"shards": 16}})  # a video is not split
    monkeypatch.setattr(duration, "measure_flops", lambda cores: cores * duration.USUAL_FLOPS / 2)
    assert "detection 60 min" in estimate()
    monkeypatch.setattr(duration, "visible_gpus", lambda: ["0"])
    assert "detection 3 min" in estimate()


def test_only_frames_without_detections_under_these_settings_count():
    config, shard = Config.load(), Path("results/own/proposals/pixels/1-of-1")
    annotations = read_annotations(config.annotations("own"))
    folder = Path("results/own/frames")
    pictures, _ = extract_frames(
        annotations.frames, Path("own"), folder, skip_unreadable=False, threads=1
    )
    PICTURES.write(pictures, folder / "1-of-1/pictures.parquet")
    stage, source = Proposals(config, "own", detector="pixels"), config.proposals("own", "pixels")
    store = store_of(shard, stage.version, stage.settings(), {}, file_digest)
    write_shard(pictures, annotations.vocabulary, source, lambda: torch.device("cpu"), shard, store)

    assert "to detect 0 frames" in estimate()
    label(*"abcd")
    assert "detection 10 min" in estimate()
    assert "to detect 4 frames" in estimate(detectors={"pixels": {"union_grid": 2}})
