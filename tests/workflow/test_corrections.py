"""The whole loop: correct a label in a browser, and run again from the download."""

import os

import pandas as pd
import pytest
from browser import chromium
from workflow_runs import configure, planned, run, tiny_project

pytestmark = [pytest.mark.workflow, pytest.mark.long]

# Matching by class takes every candidate, so that some labels are wrong.
SETTINGS = {"compare": ["sttran_ram"], "datasets": {"tiny": {"matcher": "class"}}}
CORRECTED = {"datasets": {"tiny": {"corrections": "corrections.csv"}}}
OWN = "results/tiny/sttran_ram"
TARGETS = ["results/tiny/report.html", "results/tiny/summary.csv", f"{OWN}/pseudo_labels.json"]
BEFORE_THE_PARTITION = {"annotations", "frames", "proposals", "grounding", "threshold_sweep"}


def test_a_label_corrected_in_the_page_takes_the_right_pair_and_nothing_is_detected(tmp_path):
    folder = tiny_project(tmp_path, SETTINGS)
    run(folder, *TARGETS)
    uncorrected = (folder / OWN / "partition.parquet").read_bytes()
    with chromium(tmp_path) as browser:
        browser.open(folder / TARGETS[0], "?verdict=wrong")
        true = "#cards tr:has(.iou .right)"
        place = browser.texts("#cards .card:has(.iou .right) .place")[0]
        pair = browser.texts(f"{true} .pair")[0]
        browser.click(f"{true} .say.right")
        browser.click("#yes")
        browser.press("n", "y")
        browser.download("#download", folder)

        configure(folder, SETTINGS, CORRECTED)
        rules = planned(folder, *TARGETS)
        assert "partition" in rules
        assert rules.isdisjoint(BEFORE_THE_PARTITION)
        run(folder, *TARGETS)

        browser.open(folder / TARGETS[0], "?reason=corrected")
        assert browser.texts("#cards .place") == [place]
        assert browser.texts("#cards .verdict, #cards .taken .pair") == ["right", pair]
        assert browser.texts("#chosen") == ["1 correction, 3 answers."]
        browser.click("#yes")
        browser.download("#download", tmp_path / "downloads")

    for name in ("sttran_ram/pseudo_label_quality.csv", "sttran_ram/recall.csv", "summary.csv"):
        assert set(pd.read_csv(folder / "results/tiny" / name).corrections) == {1}
    assert "corrections changed" in (folder / TARGETS[2]).read_text()
    [estimate] = pd.read_csv(folder / OWN / "reviewed_precision.csv").to_dict("records")
    assert (estimate["reviewed"], estimate["right"], estimate["answers_unused"]) == (3, 2, 0)
    assert planned(folder, *TARGETS) == set()

    # A later download is read beside the table, though it is older than the results.
    [later] = tmp_path.glob("downloads/tiny.changes.*.csv")
    os.utime(later := later.rename(folder / later.name), (0, 0))
    run(folder, f"{OWN}/reviewed_precision.csv")
    assert pd.read_csv(folder / OWN / "reviewed_precision.csv").reviewed.tolist() == [4]
    later.unlink()
    run(folder, f"{OWN}/reviewed_precision.csv")
    assert pd.read_csv(folder / OWN / "reviewed_precision.csv").reviewed.tolist() == [3]

    # An edit is noticed though the file is older than the results.
    sheet = folder / "corrections.csv"
    sheet.write_bytes(sheet.read_bytes().replace(b'"right"', b'"wrong"'))
    os.utime(sheet, (0, 0))
    assert "partition" in planned(folder, *TARGETS)
    configure(folder, SETTINGS)
    run(folder, f"{OWN}/partition.parquet")
    assert (folder / OWN / "partition.parquet").read_bytes() == uncorrected
