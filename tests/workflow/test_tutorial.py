"""The tutorial as written, on real clips, with the real networks and in a real browser."""

from itertools import islice

import pandas as pd
import pytest
import video_page
from browser import chromium
from video_files import write_video
from workflow_runs import shell, steps_of

from boxless.config.configuration import Config
from boxless.core.errors import BoxlessError
from boxless.data.media.decoding import sample_frames
from boxless.scene_graphs.words.model import WordsModel

pytestmark = [pytest.mark.workflow, pytest.mark.long, pytest.mark.hub]

SITTING, WALKING = "person sitting on chair", "person walking"
# Each is a second of a clip of GMDCSA24, from this half second on.
CLIPS = {
    "kitchen/sits.mp4": ("s1_adl16", 0),
    "kitchen/walks.mp4": ("s1_adl10", 2),
    "new.mp4": ("s1_fall15", 0),
}


@pytest.fixture
def folder(shared, tmp_path):
    values = Config.load().values
    try:
        for model in (*values.detectors["open"].requirements(""), *values.words.requirements()):
            model.check()
    except BoxlessError as error:
        pytest.skip(str(error))
    (tmp_path / "kitchen").mkdir()
    for name, (clip, first) in CLIPS.items():
        frames = sample_frames(shared / f"data/gmdcsa24/{clip}.mp4", 0.5)
        write_video(tmp_path / name, [f.rgb for f in islice(frames, first, first + 3)], rate=2)
    return tmp_path


def test_the_tutorial_runs_as_written(folder, tmp_path_factory):
    steps = steps_of("tutorial.md")
    printed = shell(folder, steps.pop("Ask"))
    assert "subject: person | predicate: sitting on | object: chair" in printed
    best = pd.read_csv(folder / "found/events.csv").query("rank == 1").set_index(["text", "video"])
    assert best.score[SITTING, "sits.mp4"] > 2 * best.score[SITTING, "walks.mp4"]
    assert best.score[WALKING, "walks.mp4"] > best.score[WALKING, "sits.mp4"]

    assert not steps.pop("Correct the draft")
    with chromium(tmp_path_factory.mktemp("browser")) as browser:
        for clip, right, wrong in (("sits", SITTING, WALKING), ("walks", WALKING, SITTING)):
            browser.open(folder / f"found/{clip}.html")
            video_page.accept(browser, right)
            video_page.move(browser, 0, 1.5)
            video_page.reject(browser, wrong)
        labels = pd.read_csv(video_page.download_labels(browser, folder / "kitchen"))
    assert sorted(labels.answer) == ["no", "no", "yes", "yes"]

    assert "no recall" in shell(folder, steps.pop("Train"))
    learned = WordsModel.read(folder / "results/kitchen/sttran_plus/model").correction
    assert learned.thresholds.keys() == {"sitting on", "walking"}

    shell(folder, steps.pop("Predict"))
    assert not steps
    events = pd.read_csv(folder / "events/new.events.csv")
    assert events["rank"].isna().all()
    best = events.loc[events.score.idxmax()]
    assert (best.text, best.start, best.end) == (SITTING, 0, 1.5)
