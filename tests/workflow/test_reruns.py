import shutil

import numpy as np
import pandas as pd
import pytest
from pla_folders import write_pla_folder
from workflow_runs import configure, modification_times, planned, run, tiny_project

from boxless.core.boxes import OBJECT_BOX, SUBJECT_BOX
from boxless.tables import FRAMES, PARTITION, TRUTH
from boxless.vocabulary import Vocabulary

pytestmark = pytest.mark.workflow

FULL = "results/tiny/sttran_full"
TARGETS = [f"{FULL}/recall.csv", f"{FULL}/pseudo_label_quality.csv"]
AFTER_THRESHOLDS = {"partition", "propagation", "teacher", "student", "predictions", "recall"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tiny_project(tmp_path_factory.mktemp("finished"))
    run(folder, *TARGETS)
    return folder


@pytest.fixture
def project(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "project")


def test_results_have_the_promised_rows_and_columns(finished):
    recall = pd.read_csv(finished / FULL / "recall.csv")
    assert {"constraint", "affinity", "k", "recall", "mean_recall", "frames"} <= set(recall)
    protocols = [("with", False), ("with", True), ("semi", False), ("no", False), ("no", True)]
    expected = {(*protocol, k) for protocol in protocols for k in (10, 20, 50, 100)}
    assert set(zip(recall.constraint, recall.affinity, recall.k, strict=True)) == expected
    assert set(recall.frames) == {15}
    quality = pd.read_csv(finished / FULL / "pseudo_label_quality.csv")
    assert quality.matcher.tolist() == ["class", "layout"]


def test_a_new_threshold_remakes_the_partition_and_all_after_it(project):
    before = modification_times(project / "results")
    positives = PARTITION.read(project / FULL / "partition.parquet").partition.eq("P+").sum()
    run(project, *TARGETS, "--config", "ram={tau_r: 0.99}")

    after = modification_times(project / "results")
    remade = {
        path for path in before if after.get(path) != before[path] and "logs" not in path.parts
    }
    assert remade == {
        path for path in before if (project / FULL) in path.parents and "logs" not in path.parts
    }
    assert {"frames", "proposals", "grounding"} <= {
        path.parts[len(project.parts) + 2] for path in before
    }
    assert PARTITION.read(project / FULL / "partition.parquet").partition.eq("P+").sum() < positives


@pytest.mark.long
def test_a_threshold_that_gives_the_same_partition_trains_nothing(project):
    run(project, TARGETS[0], "--config", "ram={tau_r: 0.3000001}")
    for stage in ("teacher", "student", "predictions"):
        log = project / f"results/tiny/logs/sttran_full/{stage}.log"
        assert "Computed 0 and reused 1." in log.read_text()
        assert "Computing on" not in log.read_text()
    assert planned(project, TARGETS[0], "--config", "ram={tau_r: 0.3000001}") == set()


def test_swapped_thresholds_are_noticed_and_unrelated_settings_are_not(project):
    configure(project, {"ram": {"tau_r": 0.2, "tau_gs": 0.3}})
    assert planned(project, TARGETS[0]) == AFTER_THRESHOLDS
    configure(project, {"detectors": {"detr": {"nms_iou": 0.1}}, "compare": ["dsgdetr_full"]})
    assert planned(project, *TARGETS) == set()


def test_another_seed_keeps_the_first_model(project):
    plan = run(project, "--dry-run", TARGETS[0], "--config", "seeds=[0, 7]")
    assert f"output: {FULL}/seed_7/model" in plan
    assert f"output: {FULL}/model" not in plan


@pytest.mark.long
def test_noise_for_training_truth_gives_the_same_weak_model(finished, project):
    path = project / "results/tiny/annotations/truth_train.parquet"
    truth, random = TRUTH.read(path), np.random.default_rng(0)
    truth[[*SUBJECT_BOX, *OBJECT_BOX]] = random.uniform(0, 200, (len(truth), 8))
    truth["object_class"] = random.permutation(truth.object_class)
    truth["predicates"] = random.permutation(truth.predicates)
    TRUTH.write(truth, path)
    later = ["grounding", "partition", "propagation", "teacher", "student"]
    run(project, f"{FULL}/model", "--forcerun", *later, "--allowed-rules", *later)

    assert TRUTH.read(path).object_x1.equals(TRUTH.concat([truth]).object_x1)
    old, new = (folder / FULL / "model/weights.safetensors" for folder in (finished, project))
    assert new.stat().st_mtime > old.stat().st_mtime
    assert new.read_bytes() == old.read_bytes()


@pytest.mark.long
def test_an_imported_cache_gives_the_same_partition_and_stands_beside_ours(project):
    results = project / "results/tiny"
    write_pla_folder(
        [results / "proposals/pixels/1-of-1"],
        Vocabulary.read(results / "annotations/vocabulary.json"),
        project / "data/detections",
        FRAMES.read(results / "annotations/frames.parquet"),
    )
    configure(project, {"experiments": {"pla": {"extends": "sttran_full", "detector": "imported"}}})
    run(project, "results/tiny/pla/partition.parquet")
    ours, imported = (
        PARTITION.read(results / name / "partition.parquet") for name in ("sttran_full", "pla")
    )
    pd.testing.assert_frame_equal(imported, ours)
    assert planned(project, *TARGETS) == set()
