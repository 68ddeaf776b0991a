"""What is planned for a machine that claims to have two cards. None can be used."""

import os
import re
import shutil

import pytest
from workflow_runs import planned, run, tiny_project

from boxless.core.installation import WORKFLOW_ROOT

pytestmark = pytest.mark.workflow

WITH_A_PROBE = f"""
include: "{WORKFLOW_ROOT / "Snakefile"}"

rule probe:
    output: "cards.txt"
    shell: "printenv CUDA_VISIBLE_DEVICES > {{output}}"
"""


@pytest.fixture(autouse=True)
def two_cards(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")


def rules_with_a_gpu(folder, *arguments):
    plan = run(folder, "--dry-run", "results/demo/sttran_full/recall.csv", *arguments)
    jobs = re.findall(r"rule (\w+):\n(?: .*\n)*? +resources: (.*)", plan)
    assert len(jobs) > 5
    return {rule for rule, resources in jobs if re.search(r"\bgpu=1", resources)}


def test_only_the_jobs_that_gain_from_a_gpu_ask_for_one(tmp_path):
    assert rules_with_a_gpu(tmp_path) == {"teacher", "student", "predictions"}


def test_with_no_gpus_allowed_none_is_asked_for_or_seen(tmp_path):
    assert rules_with_a_gpu(tmp_path, "--resources", "gpu=0") == set()
    (tmp_path / "Snakefile").write_text(WITH_A_PROBE)
    run(tmp_path, "cards.txt", "--snakefile", "Snakefile", "--resources", "gpu=0")
    assert (tmp_path / "cards.txt").read_text() == "\n"
    assert planned(tmp_path, "cards.txt", "--snakefile", "Snakefile") == set()


@pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="its cards would work")
@pytest.mark.long
def test_a_job_whose_gpu_cannot_be_used_fails_and_says_why(tmp_path):
    said = run(tiny_project(tmp_path), "results/tiny/sttran_baseline/teacher", succeeds=False)
    assert "cannot use the GPU" in said.rpartition("boxless:")[2]
    assert (
        "Computing on the CPU"
        in (tmp_path / "results/tiny/logs/proposals/pixels/1-of-1.log").read_text()
    )


@pytest.mark.parametrize(("settings", "wanted"), [([], "ampere"), (["gpu_partition=mine"], "mine")])
def test_on_slurm_every_job_with_a_gpu_goes_to_a_partition_that_has_one(
    tmp_path, monkeypatch, settings, wanted
):
    rows = "batch* up (null)\\ncpu up (null)\\nold down gpu:2\\nampere up gpu:a100:4(S:0)\\n"
    for program, answer in {"sinfo": rows, "squeue": ""}.items():
        (tmp_path / program).write_text(f"#!/bin/sh\nprintf '{answer}'")
        (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    for name in ("data.noun", "index.noun", "cntlist.rev"):
        (tmp_path / name).touch()
    names = ["sttran_full/recall.csv", "deep_tst_app_dets/map.csv", "mil/map.csv"]
    plan = run(
        tmp_path,
        *(f"results/demo/{name}" for name in names),
        *["--dry-run", "--profile", "slurm", "--default-resources", "slurm_partition=cpu"],
        *[
            "--config",
            "wordnet=.",
            "datasets={demo: {detector: detr, matcher: groundingdino}}",
            *settings,
        ],
    )
    jobs = re.findall(r"rule (\w+):\n(?: .*\n)*? +resources: (.*)", plan)
    assert len({rule for rule, resources in jobs if "gpu=1" in resources}) == 13
    for _, resources in jobs:
        assert f"slurm_partition={wanted if 'gpu=1' in resources else 'cpu'}" in resources
