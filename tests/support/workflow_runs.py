"""Running the real workflow, in a scratch folder, on a tiny rendered dataset."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from boxless.config.layers import merged
from boxless.core.installation import WORKFLOW_ROOT
from boxless.data.demo.dataset import render_dataset

TINY = {
    "datasets": {
        "tiny": {
            "format": "action_genome",
            "root": "tiny",
            "detector": "pixels",
            "preset": "small",
            "shards": 1,
        }
    },
    "matchers": {"layout": {"steps": 60}},
    "model": {"class_embeddings": "random"},
    "training": {"epochs": 2},
}


def configure(folder, *overrides):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(merged(TINY, *overrides)))


def tiny_project(folder, *overrides):
    """A working directory whose dataset `tiny` has 8 training and 3 test videos."""
    configure(folder, *overrides)
    render_dataset(folder / "tiny", train_videos=8, test_videos=3, seed=1)
    return folder


def command(*arguments):
    return [sys.executable, "-m", "boxless", "run", "--cores=2", *map(str, arguments)]


def run(folder, *arguments, succeeds=True):
    """All that `boxless run` printed."""
    done = subprocess.run(
        command(*arguments), cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def steps_of(name):
    """The commands under each numbered heading of a page of the manual, which has no others."""
    page = (WORKFLOW_ROOT / "docs" / name).read_text()
    steps = {
        title: "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
        for title, text in re.findall(r"^## \d\. (.*?)\n(.*?)(?=^## )", page, re.DOTALL | re.M)
    }
    assert "".join(steps.values()) == "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    return steps


def shell(folder, commands, **variables):
    """All that the commands printed."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, **variables}
    done = subprocess.run(
        ["bash", "-ec", commands], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def planned(folder, *arguments):
    """The rules that a dry run lists."""
    lines = run(folder, "--dry-run", *arguments).splitlines()
    return {line.split()[1][:-1] for line in lines if line.startswith(("rule ", "localrule "))}


def modification_times(folder):
    """Of all but the records, whose files each run merges."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".records" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in files}
