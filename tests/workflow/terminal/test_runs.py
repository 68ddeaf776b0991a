"""The plug-in under Snakemake itself. tests/workflow/test_demo.py has a whole run, from a wheel."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest
import yaml
from typer.testing import CliRunner
from workflow_runs import configure, run

from boxless.cli import app
from boxless.core.installation import WORKFLOW_ROOT
from boxless.data.demo.dataset import render_dataset

TARGET = "results/tiny/annotations/summary.csv"
# A plug-in, which each job imports.
MEDDLING = """
import os, sys
if "scripts" in sys.argv[0]:
    print("a plug-in speaks", flush=True)
    exec(os.environ.get("MEDDLING", ""))
"""


@pytest.fixture
def project(tmp_path):
    configure(tmp_path, {"plugins": ["meddling"]})
    render_dataset(tmp_path / "tiny", train_videos=1, test_videos=1, seed=1)
    (tmp_path / "meddling.py").write_text(MEDDLING)
    return tmp_path


def on_a_terminal(folder, *arguments):
    screen, line = pty.openpty()
    command = [sys.executable, "-m", "snakemake", "-s", WORKFLOW_ROOT / "Snakefile", *arguments]
    environment, shown = os.environ | {"TERM": "xterm"}, b""
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=line, stderr=line):
        os.close(line)
        with suppress(OSError):  # how a terminal says that it has closed
            while read := os.read(screen, 4096):
                shown += read
    os.close(screen)
    return shown.decode()


@pytest.mark.workflow
def test_a_terminal_shows_bars_under_what_jobs_print_and_a_second_run_reuses_all(project):
    shown = on_a_terminal(project, "--cores=1", TARGET)
    assert "0/1 jobs" in shown
    assert "\x1b[2Ka plug-in speaks\r\n" in shown  # the bars were erased first
    assert "Computed  annotations" in shown
    assert shown.rfind("\x1b[?25h") > shown.rfind("\x1b[?25l")  # the cursor is left visible

    again = run(project, TARGET)
    assert "Reused    annotations" in again
    assert "Computed" not in again
    assert "rule annotations:" in min(project.glob(".snakemake/log/*")).read_text()


@pytest.mark.workflow
@pytest.mark.long
@pytest.mark.parametrize(
    ("meddling", "words"),
    [("{}['odd']", "KeyError: 'odd'"), ("os.kill(os.getpid(), 9)", "SIGKILL|status 137")],
)
def test_a_failure_is_explained_once(project, monkeypatch, meddling, words):
    monkeypatch.setenv("MEDDLING", meddling)
    said = run(project, TARGET, succeeds=False)
    assert said.count("failed tiny annotations: see results/tiny/logs/annotations.log") == 1
    assert len(re.findall(words, said)) == 1
    assert "Finished" not in said


@pytest.mark.workflow
@pytest.mark.long
def test_one_flag_brings_back_snakemakes_log(project):
    said = run(project, "--logger-boxless-full", TARGET)
    assert said.count("rule annotations:") == 1
    assert "Computed  annotations" in said


def test_the_command_and_the_citation_give_the_same_version():
    cited = yaml.safe_load((WORKFLOW_ROOT / "CITATION.cff").read_text())["version"]
    assert CliRunner().invoke(app, ["--version"]).output == f"boxless {cited}\n"
