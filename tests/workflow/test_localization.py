"""Localization's whole DAG, on the demo's rendered pictures. Nothing is downloaded."""

import re

import pandas as pd
import pytest
from pycocotools.coco import COCO
from workflow_runs import configure, planned, run

from boxless.settings.localization import METHODS

pytestmark = pytest.mark.workflow

RESULTS = [
    "tst_app/corloc.csv",
    "tst_app/boxes.json",
    "deep_tst_app/map.csv",
    "localization/report.html",
]
TARGETS = [f"results/demo/{name}" for name in RESULTS]
ONE_SHARD = {"datasets": {"demo": {"shards": 1}}}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("localization")
    configure(folder, ONE_SHARD)
    run(folder, *TARGETS)
    return folder


def test_the_demo_objects_are_found_and_then_detected(project):
    corloc, ap = (pd.read_csv(project / TARGETS[at], index_col="class") for at in (0, 2))
    assert corloc.index.tolist() == ["bag", "chair", "phone/camera", "sandwich", "mean"]
    assert corloc.loc["mean", "corloc"] > 50  # objectness alone finds 7%, and transfer alone 34%
    assert ap.loc["mean", "ap"] > 50


def test_each_label_is_exported_and_shown(project):
    coco = COCO(project / TARGETS[1])
    assert (len(coco.imgs), len(coco.anns)) == (48, 96)
    assert (project / "results/demo/localization/scenes" / coco.imgs[1]["file_name"]).is_file()
    page = (project / TARGETS[3]).read_text(encoding="utf-8")
    assert page.count('<rect class="chosen"') == 3 * 96


def test_true_boxes_reach_evaluation_alone(project):
    for name in ("data.noun", "index.noun", "cntlist.rev"):
        (project / name).touch()
    targets = [
        f"results/demo/{name}/{file}" for name in METHODS for file in ("corloc.csv", "map.csv")
    ]
    plan = run(project, "--dry-run", "--forceall", *targets, "--config", "wordnet=.")
    jobs = re.findall(r"rule (\w+):\n +input: (.*)", plan)
    truth = "results/demo/localization/annotations/truth.parquet"
    assert {rule for rule, inputs in jobs if truth in inputs} == {"corloc", "average_precision"}


def test_a_setting_of_mil_repeats_no_shared_stage(project):
    change = "localizers={demo: {mil: {folds: 2}}}"
    assert planned(project, TARGETS[0], "--config", change) == {"basic_mil", "corloc"}


def test_missing_wordnet_is_named_before_any_job(project):
    said = run(project, "results/demo/tst_sem/corloc.csv", "--config", "wordnet=no", succeeds=False)
    assert "no/data.noun is missing" in said
    assert "wordnet-base" in said
