import pandas as pd
import pytest
import vidor_stand_ins
from tiny_grounding_dino import save_tiny_grounding_dino
from tiny_vinvl import tiny_vinvl_settings
from workflow_runs import configure, planned, run

from boxless.detection.cache import ProposalCache, read_detections
from boxless.grounding.attention_table import ATTENTION
from boxless.grounding.candidates import candidates_of
from boxless.tables import (
    EVIDENCE,
    FRAMES,
    LABEL_KEY,
    PAIR_KEY,
    PARTITION,
    PREDICTIONS,
    WEAK_LABELS,
    on_frames,
)

pytestmark = [pytest.mark.workflow, pytest.mark.long]


def test_the_papers_pipeline_runs_on_small_vinvl_and_grounding_dino(shared, tmp_path):
    grounder = save_tiny_grounding_dino(tmp_path / "grounder")
    ag = {"root": str(shared / "data/ag-sample"), "preset": "small", "limit": 14, "shards": 1}
    configure(
        tmp_path,
        {
            "datasets": {"ag": ag},
            "detectors": {"vinvl": tiny_vinvl_settings(shared, tmp_path)},
            "matchers": {"groundingdino": {"model": str(grounder), "short_side": 96}},
            "ram": {"tau_gs": 0},
        },
    )
    folder = tmp_path / "results/ag"
    targets = ["dsgdetr_full/recall.csv", "parity.csv", "proposals/vinvl/proposal_quality.csv"]
    run(tmp_path, *(f"results/ag/{target}" for target in targets))

    grounding = folder / "grounding/vinvl/groundingdino/1-of-1"
    evidence = EVIDENCE.read(grounding / "evidence.parquet")
    labels = WEAK_LABELS.read(folder / "annotations/weak_labels.parquet")
    cache = ProposalCache([folder / "proposals/vinvl/1-of-1"])
    candidates, key = candidates_of(labels, cache.pairs), [*PAIR_KEY, "label"]
    assert len(candidates) > len(labels) / 2
    pd.testing.assert_frame_equal(evidence[key], candidates[key])
    assert evidence[["reliability", "score"]].stack().between(0, 1).all()
    assert evidence.score.nunique() > len(evidence) / 2

    asked = ATTENTION.read(grounding / "attention.parquet").merge(labels)
    assert len(asked) == len(candidates.drop_duplicates(LABEL_KEY))
    assert all(row.prompt.startswith(row.object_class) for row in asked.itertuples())
    assert asked.prompt.str.contains("person").all()

    # With tau_gs at 0, a reliable label takes its best candidate, and any other takes them all.
    best = evidence.score == evidence.groupby(LABEL_KEY).score.transform("max")
    taken = evidence[best | (evidence.reliability < 0.3)]
    matched = PARTITION.read(folder / "dsgdetr_full/partition.parquet").query("partition == 'P+'")
    assert set(map(tuple, matched[PAIR_KEY].to_numpy())) == set(
        map(tuple, taken[PAIR_KEY].to_numpy())
    )

    frames = FRAMES.read(folder / "annotations/frames.parquet")
    tested = on_frames(cache.pairs, frames[frames.split == "test"])
    predictions = PREDICTIONS.read(folder / "dsgdetr_full/predictions.parquet")
    assert predictions[PAIR_KEY].to_numpy().tolist() == tested[PAIR_KEY].to_numpy().tolist()
    assert predictions.affinity.between(0, 1).all()
    recall = pd.read_csv(folder / "dsgdetr_full/recall.csv")
    assert recall.frames.tolist() == [(frames.split == "test").sum()] * 20

    parity = pd.read_csv(folder / "parity.csv", index_col="figure")
    training = frames[frames.split == "train"]
    found = on_frames(read_detections([folder / "proposals/vinvl/1-of-1"]), training)
    assert parity.ours["proposals a frame"] == pytest.approx(len(found) / len(training), abs=0.01)
    assert parity.wide.any()  # seeded weights are nothing like real ones


def test_vidhoi_trains_with_true_boxes_and_scores_by_its_own_metric(shared, tmp_path):
    vidor_stand_ins.build_vidhoi(shared, tmp_path / "vidor")
    vidhoi = {"root": "vidor", "detector": "pixels", "preset": "small", "shards": 1}
    configure(tmp_path, {"datasets": {"vidhoi": vidhoi | {"synonyms": vidor_stand_ins.SYNONYMS}}})
    folder = "results/vidhoi/sttran_supervised"
    run(tmp_path, f"{folder}/recall.csv", f"{folder}/triplet_map.csv")

    assert pd.read_csv(tmp_path / folder / "recall.csv").recall.max() > 60
    partition = PARTITION.read(tmp_path / folder / "partition.parquet")
    assert set(partition.reason[partition.partition == "P+"]) == {"true_box"}
    assert not (tmp_path / folder / "teacher").exists()
    table = pd.read_csv(tmp_path / folder / "triplet_map.csv").query("affinity").set_index("subset")
    assert table.triplet_classes.to_dict() == {"full": 3, "rare": 3, "non-rare": 0}
    assert table["map"]["full"] == table["map"]["rare"] > 20


def test_the_paper_target_plans_every_experiment(shared, tmp_path):
    configure(
        tmp_path, {"datasets": {"ag": {"root": str(shared / "data/ag-sample"), "detector": "detr"}}}
    )
    plan = run(tmp_path, "--dry-run", "paper")
    sttran = ["baseline", "pals", "pals_pam", "ram", "ram_pals", "full", "supervised"]
    names = [f"sttran_{v}" for v in sttran] + [
        f"dsgdetr_{v}" for v in ("baseline", "full", "supervised")
    ]
    assert all(f"output: results/ag/{name}/model" in plan for name in names)
    assert "teacher" not in planned(tmp_path, "results/ag/parity.csv")
