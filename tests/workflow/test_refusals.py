import subprocess
import sys

import pandas as pd
import pytest
from workflow_runs import configure, run, tiny_project

from boxless.core.installation import WORKFLOW_ROOT

pytestmark = pytest.mark.workflow

RECALL = "results/tiny/sttran_full/recall.csv"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return tiny_project(tmp_path_factory.mktemp("project"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (
            ["results/ag/sttran_full/recall.csv"],
            ["data/action_genome", "https://", "datasets.ag.root"],
        ),
        (["results/tiny/sttran_ful/recall.csv"], ["Did you mean 'sttran_full'?"]),
        ([RECALL, "--config", "ram={tau: 0.1}"], ["ram: unknown key 'tau'", "tau_r"]),
        (
            [RECALL, "--config", "datasets={tiny: {detector: vinvl}}"],
            [
                "vinvl_vg_x152c4.pth",
                "VinVL/issues/32",
                "detectors.vinvl.weights",
                "datasets: {'tiny': {detector: open}}",
            ],
        ),
        (
            [
                RECALL,
                "--config",
                "model={class_embeddings: text_encoder}",
                "text_encoder=./no/such/folder",
            ],
            ["./no/such/folder", "The setting text_encoder"],
        ),
    ],
)
def test_a_mistake_stops_the_run_before_any_job(project, arguments, words):
    output = run(project, *arguments, succeeds=False)
    assert all(word in output for word in words), output
    assert "Traceback" not in output
    assert not (project / "results").exists()


@pytest.mark.long
def test_a_corrupt_video_fails_by_name_unless_it_may_be_skipped(tmp_path):
    tiny_project(tmp_path)
    video = min((tmp_path / "tiny/videos").iterdir())
    video.write_bytes(video.read_bytes()[:300])
    output = run(tmp_path, "results/tiny/exclusions.csv", succeeds=False)
    closing = output.rpartition("boxless:")[2]
    assert video.name in closing
    assert "skip_unreadable" in closing
    assert "Traceback" not in output

    configure(tmp_path, {"datasets": {"tiny": {"skip_unreadable": True}}})
    run(tmp_path, "results/tiny/exclusions.csv")
    assert pd.read_csv(tmp_path / "results/tiny/exclusions.csv").video.tolist() == [video.name] * 5


def test_planning_imports_no_torch(tmp_path):
    arguments = ["-X", "importtime", "-m", "snakemake", "-n", "-s", WORKFLOW_ROOT / "Snakefile"]
    done = subprocess.run(
        [sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "boxless.config.configuration" in imported
    assert "torch" not in imported
