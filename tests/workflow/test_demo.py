"""Both tasks' whole DAGs on the demo, run once from a wheel. Nothing is downloaded."""

import json
import os
import re
import shlex
import subprocess
from ast import literal_eval
from collections import Counter

import nbformat
import pandas as pd
import pytest
import rule_outputs
from nbclient import execute
from pycocotools.coco import COCO
from workflow_runs import command, planned, run

from boxless.config.configuration import Config
from boxless.core.installation import WORKFLOW_ROOT

pytestmark = pytest.mark.workflow

RESULTS = [
    "tst_app/corloc.csv",
    "tst_app/boxes.json",
    "deep_tst_app/map.csv",
    "localization/report.html",
]
TARGETS = [f"results/demo/{name}" for name in RESULTS]


@pytest.fixture(scope="module")
def project(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    environment = os.environ | {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"}
    with (folder / "printed.txt").open("w") as printed:
        done = subprocess.run(
            command(*rule_outputs.TARGETS),
            cwd=folder,
            env=environment,
            stdout=printed,
            stderr=printed,
        )
    assert done.returncode == 0, (folder / "printed.txt").read_text()
    return folder


def test_the_wheel_alone_runs_the_demo_in_an_empty_folder(site, project):
    printed = (project / "printed.txt").read_text()
    assert str(site / "boxless/workflow/Snakefile") in printed
    assert "synthetic" in printed

    summary = pd.read_csv(project / "results/demo/summary.csv")
    best = summary.query("constraint == 'no' and k == 10").groupby("experiment").recall.max()
    assert best["sttran_full"] > best["sttran_baseline"] + 20
    assert (project / "results/demo/report.html").is_file()


def test_the_example_notebook_draws_a_graph_and_scores_its_triplets(site, project, monkeypatch):
    notebook = nbformat.read(WORKFLOW_ROOT / "examples/notebook.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells), "Store it without outputs."
    (project / "examples").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setenv("IPYTHONDIR", str(project / ".ipython"))
    execute(notebook, cwd=str(project / "examples"))

    shown = [output.data for cell in cells for output in cell.outputs if "data" in output]
    [graph] = [data for data in shown if data["text/plain"].startswith("SceneGraph(")]
    assert graph["image/png"]
    with_affinity, without = literal_eval(shown[-1]["text/plain"])
    assert with_affinity > 50
    assert with_affinity > without


def test_a_piped_run_prints_a_line_a_job_and_ends_with_its_figures(project):
    printed = (project / "printed.txt").read_text()
    jobs = int(re.search(r"(\d+) jobs to run", printed)[1])
    assert len(re.findall(r"^\[ ?\d+/\d+\] .*: done in", printed, re.MULTILINE)) == jobs
    assert len(printed.splitlines()) < jobs + 60
    assert not re.search("[\x1b\r]", printed)

    recall = pd.read_csv(project / "results/demo/sttran_full/recall.csv")
    best = recall.query("constraint == 'no' and k == 10 and affinity").recall.item()
    corloc = pd.read_csv(project / "results/demo/patches/corloc.csv").corloc.iloc[-1]
    assert re.search(rf"^demo/sttran_full .* {best:.1f}\b", printed, re.MULTILINE)
    assert re.search(rf"^demo/patches +{corloc:.1f} ", printed, re.MULTILINE)
    assert printed.endswith("boxless run results/demo_hard/report.html --cores=2\n")


@pytest.mark.long
def test_the_hard_demo_offers_a_stricter_threshold_that_detects_nothing_again(tmp_path):
    def quality():
        file = tmp_path / "results/demo_hard/sttran_full/pseudo_label_quality.csv"
        return pd.read_csv(file).iloc[-1]

    offered = run(tmp_path, "results/demo_hard/report.html").splitlines()[-1]
    default = quality()
    ending = run(tmp_path, *shlex.split(offered)[2:])
    assert quality().precision > default.precision + 0.15
    assert quality().recall < default.recall - 0.15
    assert re.search(r"^Reused .*proposals.*grounding", ending, re.MULTILINE)


def test_no_rules_output_changes_unless_its_version_does(project):
    recorded, current = json.loads(rule_outputs.RECORD.read_text()), rule_outputs.measured(project)
    assert rule_outputs.unexplained(recorded, current) == {}, "Raise these rules' versions."
    then, now = ({name: rule["version"] for name, rule in x.items()} for x in (recorded, current))
    assert then == now, "Run `make record-outputs`."


def test_a_changed_output_is_noticed_until_a_version_explains_it(project, tmp_path):
    recorded = json.loads(rule_outputs.RECORD.read_text())
    current, name = (
        json.loads(json.dumps(recorded)),
        "results/demo/sttran_full/training_pairs.parquet",
    )
    pairs = pd.read_parquet(project / name)
    pairs.assign(trust=pairs.trust**1.1).to_parquet(tmp_path / "pairs.parquet")
    current["propagation"]["figures"][name] = rule_outputs.figures_of(tmp_path / "pairs.parquet")
    assert rule_outputs.unexplained(recorded, current) == {"propagation": [name]}
    current["partition"]["version"] += 1
    assert rule_outputs.unexplained(recorded, current) == {}


def test_the_demo_objects_are_found_and_then_detected(project):
    basic, deep, ap = (
        pd.read_csv(project / "results/demo" / name, index_col="class")
        for name in ("tst_app/corloc.csv", "deep_tst_app/corloc.csv", "deep_tst_app/map.csv")
    )
    assert basic.index.tolist() == ["bag", "chair", "phone/camera", "sandwich", "mean"]
    assert (basic.corloc[["bag", "phone/camera"]] > 90).all()  # of a chair, it takes the lower half
    assert basic.corloc["mean"] > 55  # objectness alone finds 7%, and transfer alone 26%
    assert deep.corloc["mean"] > 70
    assert ap.ap["mean"] > 60


def test_patches_finds_the_demo_objects_with_no_windows_and_no_source(project):
    corloc, ap = (pd.read_csv(project / f"results/demo/patches/{n}.csv") for n in ("corloc", "map"))
    assert corloc.corloc.min() > 90
    assert ap.ap.min() > 80


def test_a_learned_detector_sees_no_true_box_and_no_test_picture_before_it_detects(project):
    change = "detectors={learned: {base: pixels}}"
    plan = run(project, "--dry-run", "results/demo/proposals/learned/1-of-2", "--config", change)
    inputs = re.findall(r"input: (.*)", plan)
    assert "results/demo.frames/patches/detector" in "".join(inputs)
    assert [files for files in inputs if re.search("truth|test_patches|stills", files)] == []


def test_each_label_is_exported_and_shown(project):
    coco = COCO(project / TARGETS[1])
    assert (len(coco.imgs), len(coco.anns)) == (48, 96)
    assert (project / "results/demo/localization/scenes" / coco.imgs[1]["file_name"]).is_file()
    page = (project / TARGETS[3]).read_text(encoding="utf-8")
    gallery = json.loads(re.search(r'id="located".*?>(.*?)</script>', page)[1])
    assert Counter(card["method"] for card in gallery["cards"]) == {
        "mil_objectness": 96,
        "tst_app": 96,
    }


def test_true_boxes_reach_evaluation_alone(project):
    for name in ("data.noun", "index.noun", "cntlist.rev"):
        (project / name).touch()
    methods, files = Config.load().methods, ("corloc.csv", "map.csv")
    targets = [f"results/demo/{name}/{file}" for name in methods for file in files]
    plan = run(project, "--dry-run", "--forceall", *targets, "--config", "wordnet=.")
    jobs = re.findall(r"rule (\w+):\n +input: (.*)", plan)
    truth = "results/demo/localization/annotations/truth.parquet"
    assert {rule for rule, inputs in jobs if truth in inputs} == {"corloc", "average_precision"}
    assert {rule for rule, inputs in jobs if "annotations/truth_" in inputs} == {"image_truth"}


def test_a_setting_of_mil_repeats_no_shared_stage(project):
    change = "localizers={demo: {mil: {folds: 2}}}"
    assert planned(project, TARGETS[0], "--config", change) == {"basic_mil", "corloc"}


def test_missing_wordnet_is_named_before_any_job(project):
    said = run(project, "results/demo/tst_sem/corloc.csv", "--config", "wordnet=no", succeeds=False)
    assert "no/data.noun is missing" in said
    assert "wordnet-base" in said


def test_another_seed_repeats_a_method_and_no_shared_stage(project):
    plan = run(project, "--dry-run", TARGETS[0], "--config", "seeds=[0, 7]")
    assert re.findall("output: (.*)", plan) == [
        "results/demo/tst_app/seed_7/boxes.parquet",
        f"{TARGETS[0]}, results/demo/tst_app/corloc_resamples.parquet",
    ]
