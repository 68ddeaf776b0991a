"""Drawn clips whose figure sits in one half. "Sitting" has no object, and one clip rejects it."""

import subprocess
import sys
from itertools import count

import numpy as np
import pandas as pd
import pytest
from workflow_runs import configure, run

from boxless.core.boxes import SUBJECT_BOX
from boxless.data.demo.dataset import write_video
from boxless.data.demo.scene import random_scene
from boxless.data.demo.shapes import bounds
from boxless.tables import FOUND_EVENTS, PAIRS, TRAINING_PAIRS

pytestmark = [pytest.mark.workflow, pytest.mark.long]

FULL = "results/own/sttran_full"
HALF, RATE = 8, 4  # frames, and frames a second
TESTED, REJECTED = ["8.mp4", "9.mp4"], "10.mp4"


def scenes(*, seated):
    drawn = (random_scene(np.random.default_rng(seed), HALF) for seed in count())
    return (scene for scene in drawn if bool(scene.figure.seat) == seated)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("alone"), []
    (folder / "own").mkdir()
    for number, *halves in zip(range(11), scenes(seated=True), scenes(seated=False), strict=False):
        video, halves = f"{number}.mp4", halves[:: 1 - 2 * (number % 2)]
        write_video(
            (s.picture(n) for s in halves for n in range(HALF)), folder / "own" / video, RATE
        )
        for start, scene in zip((0, 2), halves, strict=True):
            row = {"video": video, "subject": "person", "start": start, "end": start + 2}
            row["split"] = "test" if video in TESTED else "train"
            sitting = row | {"predicate": "sitting", "object": ""}
            if video == REJECTED:
                rows += [sitting | {"answer": "no", "partly_labelled": "yes"}] * (start == 2)
                continue
            rows.append(row | {"predicate": "holding", "object": scene.figure.held})
            if scene.figure.seat:
                rows.append(sitting)
    # A clip of one frame has the true box of its subject alone.
    scene = next(scenes(seated=True))
    write_video([scene.picture(0)], folder / "own/boxed.mp4", RATE)
    box = dict(zip(SUBJECT_BOX, bounds(scene.poses[0].body), strict=True))
    rows.append({"video": "boxed.mp4", "subject": "person", "predicate": "sitting", **box})
    rows[-1]["split"] = "test"
    pd.DataFrame(rows).to_csv(folder / "own/labels.csv", index=False)

    own = {"format": "table", "root": "own", "detector": "pixels", "preset": "small", "shards": 1}
    own |= {"matcher": "layout", "compare": ["sttran_full"]}
    configure(folder, {"datasets": {"own": own}, "training": {"epochs": 15}})
    run(folder, "results/own/report.html", f"{FULL}/recall.csv", f"{FULL}/pseudo_labels.json")
    return folder


def test_the_action_is_learned_and_found_as_an_event(project):
    found = FOUND_EVENTS.read(project / FULL / "found_events.parquet")
    sitting = found[found.predicate == "sitting"]
    assert sitting[["video", "object_class", "matched"]].to_numpy().tolist() == [
        [video, "", True] for video in TESTED
    ]
    assert "" not in set(found.object_class[found.predicate == "holding"])
    timing = pd.read_csv(project / FULL / "timing.csv").set_index("predicate").loc["sitting"]
    assert timing.frame_ap > 90 > 60 > timing.chance
    assert (
        pd.read_csv(project / FULL / "recall.csv").query("constraint == 'no'").recall.min() == 100
    )


def test_the_rejection_is_all_that_its_partly_labelled_clip_teaches(project):
    pairs = PAIRS.read(project.glob("results/own/proposals/pixels/*-of-*/pairs.parquet"))
    assert pairs[pairs.video == REJECTED].object_class.nunique() > 1
    taught = TRAINING_PAIRS.read(project / FULL / "training_pairs.parquet")
    own = taught[taught.video == REJECTED]
    assert (own.subject == own.object).all()
    assert own.rejected.map(list).tolist() == [["sitting"]]
    assert (own.frame > HALF).all()
    assert taught.rejected.count() == len(own)


def test_the_report_and_the_commands_name_the_subject_alone(project):
    def said(*arguments):
        command = [sys.executable, "-m", "boxless", *arguments]
        return subprocess.check_output(command, cwd=project, text=True)

    assert ">person sitting<" in (project / "results/own/report.html").read_text(encoding="utf-8")
    assert "person – sitting\n" in said("explain", "own", "0.mp4", "4")
    said("predict", "own/8.mp4", "--model", f"{FULL}/model", "--out", "found")
    assert "person sitting" in set(pd.read_csv(project / "found/events.csv").text)
