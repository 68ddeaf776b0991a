"""A dataset with spans and no boxes, from its labels to timing, the summary and the report."""

import numpy as np
import pandas as pd
import pytest
from workflow_runs import configure, run

from boxless.data.demo.dataset import write_video
from boxless.data.demo.scene import random_scene
from boxless.scene_graphs.prediction.predictor import Predictor
from boxless.tables import FOUND_EVENTS, RESAMPLES

pytestmark = pytest.mark.workflow

FULL = "results/own/sttran_full"
TESTED = ["8.mp4", "9.mp4"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The folder and the run's words. The test videos show two training scenes for longer."""
    folder, rows = tmp_path_factory.mktemp("spans"), []
    (folder / "own").mkdir()
    for number in range(10):
        video, scene = f"{number}.mp4", random_scene(np.random.default_rng(number % 8), 24)
        split, rate = ("test", 6) if video in TESTED else ("train", 12)
        write_video(map(scene.picture, range(24)), folder / "own" / video, rate)
        rows += [
            (video, "person", use.contacting[0], use.class_name, 0, 24 / rate, split)
            for use in scene.poses[12].uses
        ]
    columns = ["video", "subject", "predicate", "object", "start", "end", "split"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "own/labels.csv", index=False)
    own = {"format": "table", "root": "own", "detector": "pixels", "preset": "small", "shards": 1}
    own |= {"matcher": "layout", "compare": ["sttran_full"]}
    configure(folder, {"datasets": {"own": own}, "training": {"epochs": 15}})
    return folder, run(folder, "results/own/summary.md", "results/own/report.html")


def test_the_ending_the_summary_and_the_report_show_the_same_figure(finished):
    folder, said = finished
    mean = pd.read_csv(folder / FULL / "timing.csv").iloc[-1]
    assert mean.predicate == "mean"
    assert mean.frame_ap > mean.chance
    assert pd.read_csv(folder / "results/own/summary.csv").frame_ap.tolist() == [mean.frame_ap]
    shown = f"{mean.frame_ap:.1f}"
    assert shown in said.partition("frame AP")[2]
    resamples = RESAMPLES.read(folder / FULL / "timing_resamples.parquet").set_index("figure")
    assert resamples.value["frame_ap"] == pytest.approx(mean.frame_ap)
    assert shown in (folder / "results/own/summary.md").read_text(encoding="utf-8")
    assert f"<td>{shown}</td>" in (folder / "results/own/report.html").read_text(encoding="utf-8")


def test_the_events_are_those_of_predict(finished):
    folder, _ = finished
    predictor = Predictor(folder / FULL / "model", "cpu")
    expected = {
        (video, event.predicate, event.object, event.start, event.end): event.score
        for video in TESTED
        for event in predictor.events(folder / "own" / video)
    }
    found = FOUND_EVENTS.read(folder / FULL / "found_events.parquet")
    scores = found.set_index(["video", "predicate", "object_class", "start", "end"]).score
    assert expected
    # The workflow sees its frames as stored pictures, and `predict` as they are decoded.
    assert scores.to_dict() == pytest.approx(expected, abs=0.02)
