import pandas as pd
import pytest
import vidor_stand_ins
from tiny_grounding_dino import save_tiny_grounding_dino
from tiny_vinvl import tiny_vinvl_settings
from workflow_runs import configure, planned, run

from boxless.scene_graphs.matching.attention_table import ATTENTION
from boxless.storage.tables import EVIDENCE

pytestmark = pytest.mark.workflow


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
    assert len(evidence)
    assert evidence.reliability.between(0, 1).all()
    assert ATTENTION.read(grounding / "attention.parquet").prompt.str.contains("person").all()
    assert len(pd.read_csv(folder / "dsgdetr_full/recall.csv")) == 20
    assert pd.read_csv(
        folder / "parity.csv"
    ).wide.any()  # seeded weights are nothing like real ones


def test_vidhoi_trains_with_true_boxes_and_scores_by_its_own_metric(shared, tmp_path):
    vidor_stand_ins.build_vidhoi(shared, tmp_path / "vidor")
    vidhoi = {"root": "vidor", "detector": "pixels", "preset": "small", "shards": 1}
    configure(tmp_path, {"datasets": {"vidhoi": vidhoi | {"synonyms": vidor_stand_ins.SYNONYMS}}})
    folder = "results/vidhoi/sttran_supervised"
    run(tmp_path, f"{folder}/recall.csv", f"{folder}/triplet_map.csv")

    assert pd.read_csv(tmp_path / folder / "recall.csv").recall.max() > 0
    assert set(pd.read_csv(tmp_path / folder / "triplet_map.csv").subset) == {
        "full",
        "rare",
        "non-rare",
    }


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
