"""The whole loop: correct a label in a browser, and run again from the download."""

import os

import pandas as pd
import pytest
from browser import chromium
from PIL import Image
from workflow_runs import configure, planned, run, tiny_project

from boxless.data.demo.palette import CLASS_COLOURS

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


def test_a_box_drawn_in_the_page_is_trained_on_and_only_its_frame_is_described(tmp_path):
    (data := tmp_path / "data").mkdir()
    grey = (120, 120, 120)  # which the detector does not know
    for name, colour in {"a": grey, "b": CLASS_COLOURS["book"][0], "c": grey}.items():
        picture = Image.new("RGB", (128, 64), (235, 235, 235))
        picture.paste(tuple(CLASS_COLOURS["person"][0]), (8, 8, 28, 56))
        picture.paste(tuple(colour), (32, 20, 48, 36))
        picture.save(data / f"{name}.png")
    rows = [f"{name}.png,person,holding,book" for name in "abc"]
    (data / "labels.csv").write_text("\n".join(["video,subject,predicate,object", *rows]))
    table = {"datasets": {"tiny": {"format": "table", "root": "data"}}}
    few_steps = {"compare": ["sttran_full"], "training": {"epochs": 1}}
    configure(tmp_path, SETTINGS, table, few_steps)
    own, page = tmp_path / "results/tiny", TARGETS[0]
    printed = run(tmp_path, page)
    assert "2: the object is missing, since no book was detected" in printed
    assert "added_boxes" not in printed

    def weights():
        return (own / "sttran_full/model/weights.safetensors").read_bytes()

    def log(pattern):
        return next(own.glob(f"logs/{pattern}.log")).read_text()

    def draw(video):
        browser.open(tmp_path / page, f"?video={video}").click("#cards .draw")
        browser.drag("dialog .frame", (32, 20), (48, 36))
        browser.press("Enter")
        browser.download("#download", tmp_path)

    with chromium(tmp_path) as browser:
        # An answer adds no box, so nothing is described or trained.
        before = weights()
        browser.open(tmp_path / page).click("#yes")
        browser.download("#download", tmp_path)
        configure(tmp_path, SETTINGS, table, few_steps, CORRECTED)
        run(tmp_path, "results/tiny/sttran_full/teacher")
        assert "Computing on" not in log("proposals/*/added_boxes/*") + log("*/teacher")

        draw("a.png")
        run(tmp_path, page)
        assert "Computed 1 and reused 0" in log("proposals/*/added_boxes/*")
        assert weights() != before
        trained = pd.read_parquet(own / "sttran_full/training_pairs.parquet")
        assert trained[trained.positive].video.tolist() == ["a.png", "b.png"]
        browser.open(tmp_path / page, "?video=a.png")
        assert browser.texts("#cards .reason, #cards .taken small") == [
            "added by correction",
            "added",
        ]
        assert browser.texts("#cards .remove") == []

        draw("c.png")
    assert planned(tmp_path, page).isdisjoint(BEFORE_THE_PARTITION)
    run(tmp_path, "results/tiny/sttran_full/partition.parquet")
    assert "Computed 1 and reused 1" in log("proposals/*/added_boxes/*")
