"""Drawn clips whose figure lies in one half. "Lying" has no object, and one clip rejects it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from workflow_runs import configure, run

from boxless.core.boxes import SUBJECT_BOX
from boxless.data.demo.dataset import write_video
from boxless.data.demo.scene import HEIGHT, WIDTH, random_scene
from boxless.data.demo.shapes import bounds
from boxless.tables import FOUND_EVENTS, PAIRS, TRAINING_PAIRS

pytestmark = [pytest.mark.workflow, pytest.mark.long]

FULL = "results/own/sttran_full"
HALF, RATE = 8, 4  # frames, and frames a second
TESTED, REJECTED = ["8.mp4", "9.mp4"], "10.mp4"


def fallen(scene, index):
    """The picture with the square round its figure turned on its side, and the figure's box."""
    rgb, (x1, y1, x2, y2) = scene.picture(index), bounds(scene.poses[index].body)
    left = int(np.clip((x1 + x2 - HEIGHT) / 2, 0, WIDTH - HEIGHT))
    rgb[:, left : left + HEIGHT] = np.rot90(rgb[:, left : left + HEIGHT]).copy()
    return rgb, (left + y1, HEIGHT + left - x2, left + y2, HEIGHT + left - x1)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("alone"), []
    (folder / "own").mkdir()
    for number in range(11):
        video, scene = f"{number}.mp4", random_scene(np.random.default_rng(number), 2 * HALF)
        lies = [n // HALF == number % 2 for n in range(2 * HALF)]
        pictures = (fallen(scene, n)[0] if own else scene.picture(n) for n, own in enumerate(lies))
        write_video(pictures, folder / "own" / video, RATE)
        row = {"video": video, "subject": "person", "split": "test" if video in TESTED else "train"}
        down, up = ({"start": at, "end": at + 2} for at in ((2, 0) if number % 2 else (0, 2)))
        if video == REJECTED:
            rows.append(row | up | {"predicate": "lying", "answer": "no", "partly_labelled": "yes"})
        else:
            rows.append(row | down | {"predicate": "lying"})
            rows.append(row | up | {"predicate": "holding", "object": scene.figure.held})
    # A clip of one frame has the true box of its subject alone.
    picture, box = fallen(random_scene(np.random.default_rng(11), HALF), 0)
    write_video([picture], folder / "own/boxed.mp4", RATE)
    row = {"video": "boxed.mp4", "subject": "person", "predicate": "lying", "split": "test"}
    rows.append(row | dict(zip(SUBJECT_BOX, box, strict=True)))
    pd.DataFrame(rows).to_csv(folder / "own/labels.csv", index=False)

    own = {"format": "table", "root": "own", "detector": "pixels", "preset": "small", "shards": 1}
    own |= {"matcher": "layout", "compare": ["sttran_full"]}
    configure(folder, {"datasets": {"own": own}, "training": {"epochs": 15}})
    run(folder, "results/own/report.html", f"{FULL}/recall.csv", f"{FULL}/pseudo_labels.json")
    return folder


def test_the_action_is_learned_and_found_as_an_event(project):
    found = FOUND_EVENTS.read(project / FULL / "found_events.parquet")
    lying = found[found.predicate == "lying"]
    assert lying[["video", "object_class"]].to_numpy().tolist() == [[name, ""] for name in TESTED]
    assert lying[["start", "end"]].to_numpy() == pytest.approx(np.array([[0, 2], [2, 4]]), abs=0.5)
    assert "" not in set(found.object_class[found.predicate == "holding"])
    timing = pd.read_csv(project / FULL / "timing.csv").set_index("predicate").loc["lying"]
    assert timing.frame_ap > 90 > 60 > timing.chance
    assert (
        pd.read_csv(project / FULL / "recall.csv").query("constraint == 'no'").recall.min() == 100
    )


def test_the_rejection_is_all_that_its_partly_labelled_clip_teaches(project):
    pairs = PAIRS.read(project.glob("results/own/proposals/pixels/*-of-*/pairs.parquet"))
    assert pairs[pairs.video == REJECTED].object_class.nunique() > 1
    taught = TRAINING_PAIRS.read(project / FULL / "training_pairs.parquet")
    own = taught[taught.video == REJECTED]
    assert not own[["positive", "trust"]].any(axis=None)
    assert own.rejected[own.subject == own.object].map(list).tolist() == [["lying"]]
    assert (own.frame > HALF).all()
    assert taught.rejected.count() == 1


def test_the_report_and_the_commands_name_the_subject_alone(project):
    def said(*arguments):
        command = [sys.executable, "-m", "boxless", *arguments]
        return subprocess.check_output(command, cwd=project, text=True)

    assert ">person lying<" in (project / "results/own/report.html").read_text(encoding="utf-8")
    assert "person – lying\n" in said("explain", "own", "0.mp4", "4")
    for threshold in ("0.3", "0.4"):  # the second reads the first's graphs again
        said(
            "predict", "own/8.mp4", f"--model={FULL}/model", "--out=found", "--threshold", threshold
        )
        events = pd.read_csv(project / "found/events.csv").set_index("text")
        assert pd.isna(events.object["person lying"])
