"""Another tool's boxes, as COCO JSON, through to a model that predicts and is fine-tuned."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from tiny_detectors import seeded_backbone
from workflow_runs import configure, planned, run, tiny_project

from boxless.data.media.pictures import read_picture
from boxless.detection.detector import Picture
from boxless.detection.detectors.pixels.colours import LABELS, ColourFinder
from boxless.tables import PICTURES

pytestmark = [pytest.mark.workflow, pytest.mark.long]

FULL = "results/tiny/sttran_full"
TARGETS = ["results/tiny/summary.tex", "results/tiny/summary.md"]


def write_detections(folder):
    """As the manual says: the tool runs on the pictures that boxless decoded."""
    run(folder, "results/tiny/exclusions.csv")
    images, annotations, find = [], [], ColourFinder()
    paths = PICTURES.read(folder / "results/tiny/frames/1-of-1/pictures.parquet")["path"]
    for number, path in enumerate(paths):
        images.append({"id": number, "file_name": path})
        found = find(Picture("", 1, read_picture(folder / path)))
        for box, score, label in zip(
            found.boxes_xyxy, found.confidences, found.labels, strict=True
        ):
            bbox = [*box[:2].tolist(), *(box[2:] - box[:2]).tolist()]
            ids = {"image_id": number, "category_id": LABELS.index(label)}
            annotations.append(ids | {"bbox": bbox, "score": score.item()})
    categories = [{"id": number, "name": name} for number, name in enumerate(LABELS)]
    content = {"images": images, "categories": categories, "annotations": annotations}
    (folder / "found.json").write_text(json.dumps(content))


def settings(**features):
    return {
        "datasets": {"tiny": {"detector": "boxes", "holdout": 0.25, "compare": ["sttran_full"]}},
        "detectors": {"boxes": {"path": "found.json", "features": {"model": "net"} | features}},
        "training": {"least_steps": 40},
        "compare_given": ["predcls", "sgcls"],
    }


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tiny_project(tmp_path_factory.mktemp("boxes"), settings())
    seeded_backbone(folder / "net")
    write_detections(folder)
    run(folder, *TARGETS)
    return folder


def recall(folder):
    return pd.read_csv(folder / "recall.csv").query("constraint == 'no'").set_index("k").recall


def test_the_model_is_scored_on_all_three_tasks(project):
    assert recall(project / FULL)[10].max() > 40
    assert (recall(project / FULL / "predcls")[100] == 100).all()
    assert recall(project / FULL / "sgcls")[10].max() > 40
    header = (project / TARGETS[1]).read_text().splitlines()[0]
    assert all(f"{task}, no constraint: R@10" in header for task in ("PredCls", "SGCls", "SGDet"))


def test_the_last_point_of_the_holdouts_curve_is_the_models_recall(project):
    curve = pd.read_csv(project / FULL / "losses.csv").holdout_no_r10
    assert curve.notna().all()
    assert curve.iloc[-1] == pytest.approx(recall(project / FULL)[10].iloc[-1])
    curves = (project / "results/tiny/logs").rglob("events.out.tfevents.*")
    assert sorted(file.parent.name for file in curves) == ["all", "student", "teacher"]


def test_it_predicts_on_a_video_whose_boxes_are_given(project):
    scored = pd.read_parquet(project / FULL / "predictions.parquet")
    scored = scored[scored.video == scored.video[0]]
    video = shutil.copy(project / "tiny/videos" / scored.video[0], project)
    predict = [sys.executable, "-m", "boxless", "predict", Path(video).name, "--out=o"]
    predict.append(f"--model={FULL}/model")
    refused = subprocess.run(predict, cwd=project, capture_output=True, text=True)
    assert "--boxes" in refused.stderr
    subprocess.run([*predict, "--boxes=found.json", "--interval=0"], cwd=project, check=True)
    predicted = pd.read_parquet(*(project / "o").glob("*.parquet"))
    assert set(predicted.frame) == set(scored.frame)
    assert set(predicted.affinity.round(3)) <= set(scored.affinity.round(3))


def test_a_stored_model_is_fine_tuned(project):
    tuned = {"extends": "sttran_full", "training": {"init": f"{FULL}/model", "epochs": 1}}
    configure(project, settings(), {"experiments": {"tuned": tuned}})
    run(project, "results/tiny/tuned/teacher")
    afresh, begun = (
        pd.read_csv(project / f"results/tiny/{name}/teacher_losses.csv").relation[0]
        for name in ("sttran_full", "tuned")
    )
    assert begun < afresh / 2


def test_other_features_detect_and_match_nothing_again(project):
    configure(project, settings(short_side=128))
    rules = planned(project, *TARGETS)
    assert {"features", "true_boxes", "teacher"} <= rules
    assert rules.isdisjoint({"proposals", "grounding", "partition"})
