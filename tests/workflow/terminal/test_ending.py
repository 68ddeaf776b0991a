from pathlib import Path

import pandas as pd
import pytest

from boxless.storage.csv_files import write_csv
from boxless.workflow.terminal import TYPED_COMMAND
from boxless.workflow.terminal.ending import next_steps
from boxless.workflow.terminal.figures import headline_figures
from boxless.workflow.terminal.progress import PlannedJob, Run

QUALITY = Path("results/own/a/pseudo_label_quality.csv")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def offered(monkeypatch, typed, *made, targets=("T",)):
    monkeypatch.setenv(TYPED_COMMAND, f"boxless run {typed}")
    job = PlannedJob("any", "own any", "", tuple(Path("results", name) for name in made))
    return next_steps(Run({1: job}, typed_targets=frozenset(targets)))[-1]


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("--cores 2 T", "--cores 2"),
        ("T -c2 --configfile 'my own.yaml'", "-c2 --configfile 'my own.yaml'"),
        ("-c 2 --config 'ram={tau_r: 0.4}' -- T", "-c 2 --config 'ram={tau_r: 0.4}'"),
        ("T --forcerun proposals teacher --profile slurm -F", "--profile slurm"),
        ("--keep-going T -c 2", "--keep-going -c 2"),
    ],
)
def test_the_next_command_keeps_the_settings_and_forces_nothing(monkeypatch, typed, kept):
    command = offered(monkeypatch, typed, "own/a/partition.parquet")
    assert command == f"boxless run results/own/report.html {kept}"


def test_a_folder_that_is_named_like_the_target_stays(monkeypatch):
    command = offered(monkeypatch, "demo -d demo", "own/a/partition.parquet", targets=["demo"])
    assert command.endswith("report.html -d demo")


def test_after_the_report_comes_the_model_that_is_no_baseline(monkeypatch):
    made = "own/report.html", "own/sttran_baseline/model", "own/sttran_full/model"
    assert "--model results/own/sttran_full/model " in offered(monkeypatch, "T", *made)


def test_a_dataset_without_boxes_shows_its_matches():
    write_csv(pd.DataFrame({"matches": [5000, 1200], "precision": None, "recall": None}), QUALITY)
    assert headline_figures([QUALITY]) == ["       matches\nown/a    1,200"]


def test_a_sweep_is_shown_where_the_threshold_matters():
    path = Path("results/own/threshold_sweep.csv")
    sweep = pd.DataFrame(
        {"tau_r": [0.35, 0.8, 0.8], "tau_gs": [0.2, 0.2, 0.9], "configured": [True, False, False]}
        | {"matches": [80, 30, 1], "precision": [0.7, 0.95, 1], "recall": [0.7, 0.4, 0]}
    )
    write_csv(sweep, path)
    assert [line.split()[-2:] for line in headline_figures([path])[0].splitlines()] == [
        ["0.35*", "0.8"],
        ["80", "30"],
        ["0.70", "0.95"],
        ["0.70", "0.40"],
    ]
    write_csv(sweep.assign(matches=80), path)
    assert headline_figures([path]) == []


def test_a_table_that_a_spreadsheet_saved_anew_is_named():
    QUALITY.parent.mkdir(parents=True)
    QUALITY.write_text("matches;precision;format_version\n3;0,5;1\n")
    assert f"{QUALITY} is not as boxless wrote it" in headline_figures([QUALITY])[0]
