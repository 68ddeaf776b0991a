import os
import resource
import shutil
import signal
import subprocess
import time

import pytest
from same_results import differences
from tiny_grounding_dino import save_tiny_grounding_dino
from workflow_runs import command, modification_times, planned, run, tiny_project

from boxless.core.installation import WORKFLOW_ROOT
from boxless.tables import PREDICTIONS

pytestmark = [pytest.mark.workflow, pytest.mark.long]

FULL = "results/tiny/sttran_full"
TARGET = f"{FULL}/recall.csv"
# Under results/tiny, what shows that a stage is under way: a log, a first video or a checkpoint.
MOMENTS = {
    "annotations": ["logs/annotations.log"],
    "frames": ["frames/.kept/1-of-1.*", "frames/1-of-1/*.parquet"],
    "proposals": ["proposals/*/.kept/1-of-1.*", "proposals/*/1-of-1"],
    "grounding": ["grounding/*/*/.kept/1-of-1.*", "grounding/*/*/*/evidence.parquet"],
    "partition": ["logs/*/partition.log"],
    "teacher": ["*/.progress-teacher-*/checkpoint.pt"],
    "student": ["*/.progress-model-*/checkpoint.pt"],
    "predictions": ["logs/*/predictions.log"],
}
# A plug-in. Where the file `doomed` exists, training waits to be killed after its second step.
CHECKPOINT_EARLY = """
import os, sys, time
if os.path.exists("doomed") and (checkpoints := sys.modules.get("boxless.training.checkpoints")):
    save = checkpoints.Checkpoints.save

    def save_and_wait(self, history):
        if len(history) == 2:
            save(self, history)
            time.sleep(600)

    checkpoints.SECONDS_BETWEEN, checkpoints.Checkpoints.save = 0, save_and_wait
"""


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    grounder = save_tiny_grounding_dino(tmp_path_factory.mktemp("grounder"))
    settings = {
        "datasets": {"tiny": {"matcher": "groundingdino"}},
        "matchers": {"groundingdino": {"model": str(grounder), "short_side": 96}},
        "ram": {"tau_gs": 0},
        "plugins": ["checkpoint_early"],
    }
    folder = tiny_project(tmp_path_factory.mktemp("fresh"), settings)
    (folder / "checkpoint_early.py").write_text(CHECKPOINT_EARLY)
    return folder


@pytest.fixture(scope="module")
def unbroken(fresh, tmp_path_factory):
    folder = shutil.copytree(fresh, tmp_path_factory.mktemp("unbroken") / "project")
    run(folder, TARGET)
    return folder


@pytest.fixture
def project(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "project")


def frozen_in(stage, folder):
    """A run, begun from another directory, with all its processes stopped within `stage`."""
    log = folder.with_name("run.log")
    with log.open("w") as output:
        process = subprocess.Popen(
            command(TARGET, "--directory", folder),
            cwd=folder.parent,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    while not has_reached(stage, folder / "results/tiny"):
        assert process.poll() is None, log.read_text()
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGSTOP)
    return process


def has_reached(stage, results):
    try:
        return any(any(results.glob(pattern)) for pattern in MOMENTS[stage])
    except FileNotFoundError:  # a folder was renamed meanwhile
        return False


def test_a_run_killed_in_every_stage_equals_an_unbroken_one(fresh, unbroken, tmp_path):
    folder = shutil.copytree(fresh, tmp_path / "project")
    (folder / "doomed").touch()
    for stage in MOMENTS:
        process = frozen_in(stage, folder)
        try:
            if stage == "annotations":
                assert "another run is at work" in run(folder, TARGET, succeeds=False)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        assert any(folder.glob(".snakemake/locks/*.lock")), stage

    assert "was killed" in run(folder, TARGET)
    assert differences(folder / "results", unbroken / "results") == []
    assert not any(folder.glob(".snakemake/runs/*"))
    for stage in ("teacher", "student"):
        log = folder / f"results/tiny/logs/sttran_full/{stage}.log"
        assert "Resuming after step 2." in log.read_text()


def test_another_install_with_newer_files_reruns_nothing(project, tmp_path, monkeypatch):
    install = tmp_path / "install"
    for name in ("src", "rules", "workflow_scripts", "envs", "profiles"):
        shutil.copytree(WORKFLOW_ROOT / name, install / name, copy_function=shutil.copy)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(WORKFLOW_ROOT / name, install)
    for script in install.glob("workflow_scripts/*.py"):
        script.write_text(f"import os\n{script.read_text()}")
    environment = install / "envs/boxless.yaml"
    environment.write_text(environment.read_text().replace("python=3.11", "python=3.12"))
    monkeypatch.setenv("PYTHONPATH", str(install / "src"))

    plan = run(project, "--dry-run", TARGET)
    assert str(install) in plan
    assert "Nothing to be done" in plan


def test_a_truncated_cache_and_a_replaced_table_are_made_again(project, unbroken):
    features = project / "results/tiny/proposals/pixels/1-of-1/features.f16"
    os.truncate(features, features.stat().st_size // 2)
    predictions = project / FULL / "predictions.parquet"
    PREDICTIONS.write(PREDICTIONS.read(predictions).head(3), predictions)

    run(project, TARGET)
    assert differences(project / "results", unbroken / "results") == []


def test_a_full_disk_is_named_and_loses_nothing_finished(project):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    before = modification_times(project / "results")
    teacher = f"{FULL}/seed_1/teacher"
    done = subprocess.run(
        command(teacher), cwd=project, capture_output=True, text=True, preexec_fn=little_room
    )
    assert f"boxless: {teacher} could not be written" in done.stderr
    assert before.items() <= modification_times(project / "results").items()
    assert planned(project, TARGET, teacher) == {"teacher"}
