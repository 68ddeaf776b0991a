"""What is planned for a machine that claims to have two cards. No job uses one."""

import re

import pytest
from workflow_runs import run

from boxless.installation import WORKFLOW_ROOT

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
