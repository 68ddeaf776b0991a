"""The files of examples/, used as a researcher would: beside a config.yaml, over the wheel."""

import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from workflow_runs import modification_times, planned, run, tiny_project

from boxless.core.installation import WORKFLOW_ROOT
from boxless.data.formats.action_genome import ActionGenome

pytestmark = pytest.mark.workflow

EXAMPLES = sorted((WORKFLOW_ROOT / "examples").glob("*.py"))
SETTINGS = {
    "plugins": [example.stem for example in EXAMPLES],
    "datasets": {"tiny": {"format": "jsonl", "detector": "blobs", "matcher": "nearest"}},
    "relation_models": {"mlp": {"hidden": 48}},
    "training": {"epochs": 10, "losses": {"count": {"weight": 0.1}}},
    "compare": ["mlp_full", "centre"],
}
RECALL, CORLOC = "results/tiny/mlp_full/recall.csv", "results/tiny/centre/corloc.csv"
MODEL, REPORT = "results/tiny/mlp_full/model", "results/tiny/report.html"
MATCHING = {"grounding", "partition", "propagation"}


@pytest.fixture(scope="module")
def project(site, tmp_path_factory):
    folder = tiny_project(tmp_path_factory.mktemp("plugins"), SETTINGS)
    write_clips(folder / "tiny")
    for example in EXAMPLES:
        shutil.copy(example, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(site))
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("PYTHONSAFEPATH", "1")  # as for the command `boxless`, unlike `python -m`
        assert str(site / "boxless") in run(folder, RECALL, CORLOC, REPORT)
        yield folder


def write_clips(root):
    """The rendered annotations, in the example's format alone."""
    reading, clips = ActionGenome().read(root), {}
    splits = reading.frames.table.groupby("video")["split"].first()
    for row in reading.truth.table.to_dict("records"):
        boxes = [
            [float(row[f"{role}_{corner}"]) for corner in ("x1", "y1", "x2", "y2")]
            for role in ("subject", "object")
        ]
        label = [row["subject_class"], row["object_class"], list(row["predicates"]), *boxes]
        clips.setdefault(row["video"], {}).setdefault(row["frame"], []).append(label)
    lines = [{"video": v, "split": splits[v], "frames": frames} for v, frames in clips.items()]
    (root / "clips.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    shutil.rmtree(root / "annotations")


def python(folder, *arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def predict(project, folder, out):
    video, model = project / "tiny/videos/test000.mp4", project / MODEL
    options = "--model", model, "--out", out, "--no-overlay"
    return python(folder, "-m", "boxless", "predict", video, *options)


def test_the_examples_reach_recall_corloc_and_the_report(project):
    recall = pd.read_csv(project / RECALL).query("constraint == 'no' and k == 50")
    assert recall.recall.max() > 50
    quality = pd.read_csv(project / "results/tiny/mlp_full/pseudo_label_quality.csv")
    by_class, by_nearness = quality.precision
    assert by_nearness > by_class
    assert "mean" in pd.read_csv(project / CORLOC)["class"].tolist()
    page = (project / REPORT).read_text(encoding="utf-8")
    assert [name for name in SETTINGS["plugins"] if name not in page] == []
    stored = json.loads((project / MODEL / "settings.json").read_text())
    assert stored["blueprint"]["recipe"]["backbone"]["hidden"] == 48


@pytest.mark.parametrize(("job", "table"), [("teacher", "teacher_losses"), ("student", "losses")])
def test_the_example_loss_is_trained_on_and_shown(project, job, table):
    losses = pd.read_csv(project / f"results/tiny/mlp_full/{table}.csv")
    built_in = losses[["relation", "affinity", "transition"]].sum(axis="columns")
    assert (losses.total - built_in).tolist() == pytest.approx(0.1 * losses["count"], abs=1e-5)
    assert losses["count"].iloc[0] > losses["count"].iloc[-1] > 0
    curves = EventAccumulator(str(project / f"results/tiny/logs/mlp_full/{job}")).Reload()
    assert curves.Tensors("loss/count")[-1].step == losses.step.max()
    assert '<polyline class="count' in (project / REPORT).read_text(encoding="utf-8")


def test_a_bad_setting_is_refused_by_name(project):
    faults = "matchers={nearest: {reach: -1}}", "methods={centre: {margn: 0.1}}"
    said = run(project, RECALL, "--config", *faults, succeeds=False)
    assert "matchers.nearest.reach: Input should be greater than 0" in said
    assert "methods.centre: unknown key 'margn'" in said


@pytest.mark.parametrize(
    ("name", "edit", "earlier"),
    [
        ("nearest_matcher", ("version = 1", "version = 10"), MATCHING),
        ("count_loss", (".mean()", ".sum()"), set()),
    ],
)
def test_a_new_version_or_an_edit_replans_only_what_depends_on_it(project, name, edit, earlier):
    file, before = project / f"{name}.py", modification_times(project / "results")
    source = file.read_text()
    try:
        file.write_text(source.replace(*edit))
        rules = planned(project, RECALL, CORLOC)
    finally:
        file.write_text(source)
    assert rules == {*earlier, "teacher", "student", "predictions", "recall"}
    assert modification_times(project / "results") == before


def test_predict_loads_the_working_directorys_plugins_and_needs_no_loss(project, tmp_path):
    for name in ("mlp_model", "blob_detector"):
        shutil.copy(project / f"{name}.py", tmp_path)
    (tmp_path / "config.yaml").write_text("plugins: [mlp_model, blob_detector]")
    done = predict(project, tmp_path, tmp_path)
    assert done.returncode == 0, done.stderr
    assert set(pd.read_parquet(tmp_path / "test000.parquet").subject) == {"person"}


def test_a_model_names_the_plugin_that_it_lacks(project, tmp_path):
    done = predict(project, tmp_path, "graphs")
    assert done.returncode == 1
    assert "plugins: [mlp_model]" in done.stderr
    assert "Traceback" not in done.stderr


def test_entry_points_register_the_examples_and_none_imports_torch(project, tmp_path):
    metadata = tmp_path / "mine-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    points = "".join(f"{name} = {name}\n" for name in SETTINGS["plugins"])
    (metadata / "entry_points.txt").write_text(f"[boxless.plugins]\n{points}")
    for example in EXAMPLES:
        shutil.copy(example, tmp_path)
    code = (
        "import sys; sys.path.append('.'); from boxless import Matcher; "
        "print(Matcher.of('nearest').reach, 'mlp_model' in sys.modules, 'torch' in sys.modules)"
    )
    done = python(tmp_path, "-c", code)
    assert done.stdout.split() == ["0.5", "True", "False"], done.stderr
