import os
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from boxless.installation import WORKFLOW_ROOT

pytestmark = pytest.mark.workflow


def test_the_wheel_alone_runs_the_demo_in_an_empty_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=WORKFLOW_ROOT, check=True)
    site, folder = tmp_path / "site", tmp_path / "empty"
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(site)
    folder.mkdir()

    done = subprocess.run(
        [sys.executable, "-m", "boxless", "run", "--cores", "2"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert str(site / "boxless/workflow/Snakefile") in done.stdout + done.stderr
    assert "synthetic" in done.stdout

    summary = pd.read_csv(folder / "results/demo/summary.csv").query(
        "constraint == 'no' and k == 10"
    )
    best = summary.groupby("experiment").recall.max()
    assert best["sttran_full"] > best["sttran_baseline"] + 20
    assert (folder / "results/demo/report.html").is_file()
