"""Running the real workflow, in a scratch folder, on a tiny rendered dataset."""

import subprocess
import sys

import yaml

from boxless.config.layers import merged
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


def planned(folder, *arguments):
    """The rules that a dry run lists."""
    lines = run(folder, "--dry-run", *arguments).splitlines()
    return {line.split()[1][:-1] for line in lines if line.startswith(("rule ", "localrule "))}


def modification_times(folder):
    """Of all but the records, whose files each run merges."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".records" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in files}
