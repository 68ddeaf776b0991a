"""A user's folder of videos and a labels.csv with no boxes, from checking to prediction."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from workflow_runs import configure, run, tiny_project

from boxless.config.configuration import Config
from boxless.data.annotations import read_annotations
from boxless.tables import PARTITION

pytestmark = pytest.mark.workflow

FULL = "results/own/sttran_full"
HOSTILE = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tiny_project(tmp_path_factory.mktemp("own"))
    tiny = {"format": "action_genome", "root": folder / "tiny"}
    config = Config.load(overrides={"datasets": {"tiny": tiny}})
    weak = read_annotations(config.annotations("tiny")).weak_labels.explode("predicates")
    rows = weak.rename(
        columns={"subject_class": "subject", "predicates": "predicate", "object_class": "object"}
    )[["video", "subject", "predicate", "object", "frame"]]
    commonest = rows.object.mode()[0]
    rows.replace({"object": {commonest: HOSTILE}}).to_csv(folder / "tiny/labels.csv", index=False)

    own = {"format": "table", "root": "tiny", "detector": "pixels", "preset": "small", "shards": 1}
    own |= {"synonyms": {HOSTILE: [commonest]}, "compare": ["sttran_full"]}
    configure(folder, {"datasets": {"own": own}})
    run(folder, f"{FULL}/model", f"{FULL}/pseudo_labels.json", "results/own/report.html")
    return folder


def test_the_report_needs_no_boxes_and_shows_names_as_text(project):
    page = (project / "results/own/report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in page
    assert HOSTILE not in page
    assert "true boxes" in page


def test_recall_says_what_it_lacks(project):
    said = run(project, f"{FULL}/recall.csv", succeeds=False)
    assert "boxes" in said.rpartition("boxless:")[2]
    assert "Traceback" not in said


def test_every_match_is_exported(project):
    matches = PARTITION.read(project / FULL / "partition.parquet").partition.eq("P+").sum()
    exported = json.loads((project / FULL / "pseudo_labels.json").read_text())
    assert len(exported["relations"]) == matches > 0


def test_the_model_predicts_in_the_users_words(project):
    arguments = ["tiny/videos/test000.mp4", "--model", f"{FULL}/model", "--out", "graphs"]
    subprocess.run(
        [sys.executable, "-m", "boxless", "predict", *arguments], cwd=project, check=True
    )
    predicted = pd.read_parquet(project / "graphs/test000.parquet")
    typed = pd.read_csv(project / "tiny/labels.csv")
    assert set(predicted.subject) == {"person"}
    assert set(predicted.object) <= {*typed.object, "person"}


def test_snakemakes_own_report_is_made(project):
    run(project, "results/own/report.html", "--report", "provenance.html")
    assert "report_page" in (project / "provenance.html").read_text(encoding="utf-8")
