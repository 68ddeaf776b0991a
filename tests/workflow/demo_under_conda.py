"""The demo under `--sdm conda`. It installs several GB, so only `make test-conda` runs it."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import rule_outputs
from workflow_runs import command


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The run starts as a user's would: in a virtual environment, on top of conda's `base`."""
    folder = tmp_path_factory.mktemp("demo")
    steps = [
        'source "$(conda info --base)/bin/activate" base',
        f"PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH",
        shlex.join(command("demo", "--sdm=conda", "--cores=1")),
    ]
    subprocess.run(["bash", "-ec", "\n".join(steps)], cwd=folder, check=True)
    return folder


def test_every_job_ran_in_the_conda_environment(project):
    logs = [log.read_text() for log in project.glob("results/*/logs/**/*.log")]
    (environment,) = {re.search("Running in the environment (.*)", log)[1] for log in logs}
    assert Path(environment).parent.samefile(os.environ["SNAKEMAKE_CONDA_PREFIX"])


def test_the_recall_and_every_other_output_are_as_recorded(project):
    recorded = json.loads(rule_outputs.RECORD.read_text())
    current = rule_outputs.measured(project, ["demo"])
    # A rule is compared only while its version is the recorded one, and a file if both list it.
    then, now = ({name: x[name]["version"] for name in current} for x in (recorded, current))
    assert then == now, "Run `make record-outputs`."
    assert current["recall"]["figures"].keys() == recorded["recall"]["figures"].keys()
    assert rule_outputs.unexplained(recorded, current) == {}
