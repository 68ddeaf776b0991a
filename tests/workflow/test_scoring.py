"""From made-up predictions on V-COCO's layout to role AP and the comparison. Nothing is trained."""

import json
import pickle

import pandas as pd
import pytest
from PIL import Image
from scored_scenes import CUP, ELSEWHERE, LEFT, pair, table
from workflow_runs import configure, run

from boxless.tables import PREDICTIONS

pytestmark = [pytest.mark.workflow, pytest.mark.long]

RULES = ["--allowed-rules", "annotations", "recall", "comparison", "role_ap", "vcoco_detections"]
FULL, TESTED = "results/own/sttran_full", range(1, 9)


def write_dataset(root):
    """In each picture a person holds a cup. Picture 0 is for training, and 9 has no triplet."""
    (root / "images").mkdir(parents=True)
    held = {"boxes_h": [LEFT], "boxes_o": [CUP], "objects": [2], "actions": [0]}
    images = [held | {"file_name": f"{n}.png"} for n in range(10)]
    images[9] |= {key: [] for key in held}
    for number, image in enumerate(images):
        Image.new("L", (400, 120), number).save(root / "images" / image["file_name"])
    words = {"classes": ["hold obj"], "objects": ["background", "person", "cup"]}
    for split, own in {"trainval": images[:1], "test": images[1:]}.items():
        (root / f"instances_vcoco_{split}.json").write_text(
            json.dumps({"annotations": own} | words)
        )


def write_official_files(root):
    """They add that the person in picture 9 holds something that has no box."""
    pictures, things = [*TESTED, 9], []
    for n in pictures:
        things.append({"id": n, "image_id": n, "category_id": 1, "bbox": [0, 0, 50, 100]})
        things.append({"id": 10 + n, "image_id": n, "category_id": 47, "bbox": [60, 40, 20, 20]})
    hold = {"action_name": "hold", "role_name": ["agent", "obj"], "label": [1] * 9}
    hold |= {"image_id": pictures, "ann_id": pictures}
    hold["role_object_id"] = [*pictures, *(10 + n for n in TESTED), 0]
    (root / "vcoco_test.json").write_text(json.dumps([hold]))
    (root / "instances_vcoco_all_2014.json").write_text(json.dumps({"annotations": things}))


def test_predictions_get_their_comparison_and_role_ap(tmp_path):
    own = {"format": "vcoco", "root": "own", "compare": ["sttran_baseline", "sttran_full"]}
    configure(tmp_path, {"datasets": {"own": own}})
    write_dataset(tmp_path / "own")
    for name, box in {"sttran_baseline": ELSEWHERE, "sttran_full": CUP}.items():
        rows = (pair(box, video=f"{n}.png", probabilities=[1 / n]) for n in [*TESTED, 9])
        path = tmp_path / "results/own" / name / "predictions.parquet"
        PREDICTIONS.write(table(PREDICTIONS, *rows), path)

    def role_ap():
        mean = pd.read_csv(tmp_path / FULL / "role_ap.csv").iloc[-1]
        return [mean.annotations, round(mean.scenario_1, 1), mean.scenario_2]

    targets = ["results/own/comparison.csv", f"{FULL}/role_ap.csv", f"{FULL}/vcoco_detections.pkl"]
    assert "not comparable with papers" in run(tmp_path, *targets, *RULES)
    assert role_ap() == ["triplets", 100, 100]
    rows = pd.read_csv(tmp_path / targets[0])
    assert (len(rows), set(rows.experiment), set(rows.lower)) == (6, {"sttran_full"}, {100})
    assert len(pickle.loads((tmp_path / targets[2]).read_bytes())) == 9

    write_official_files(tmp_path / "own")
    run(tmp_path, targets[1], *RULES)
    assert role_ap() == ["official", 88.9, 100]
