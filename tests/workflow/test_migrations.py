"""Files that earlier releases wrote must still open. Add a folder for a new format; edit none."""

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from places import TESTS

from boxless import tables
from boxless.detection.cache import ProposalCache
from boxless.grounding.attention_table import ATTENTION
from boxless.localization import tables as image_tables
from boxless.localization.learning.fast_rcnn import FastRcnn
from boxless.localization.source.segmenter import Segmenter
from boxless.localization.transfer.scores import Parameters
from boxless.scene_graphs.models.prediction import predict_test_split
from boxless.scene_graphs.models.storage import load_model
from boxless.storage.image_arrays import ImageArrays

HERE = TESTS / "stored"
READERS = {
    "scene_graphs/attention": ATTENTION,
    "scene_graphs/decisions": tables.DECISIONS,
    "scene_graphs/evidence": tables.EVIDENCE,
    "scene_graphs/exclusions": tables.EXCLUSIONS,
    "scene_graphs/partition": tables.PARTITION,
    "scene_graphs/pictures": tables.PICTURES,
    "scene_graphs/proposals/detections": tables.DETECTIONS,
    "scene_graphs/training_pairs": tables.TRAINING_PAIRS,
    "scene_graphs/truth_test": tables.TRUTH,
    "scene_graphs/weak_labels": tables.WEAK_LABELS,
    "localization/boxes": image_tables.CHOSEN_BOXES,
    "localization/classes": image_tables.CLASSES,
    "localization/cooccurrence": image_tables.COOCCURRENCE,
    "localization/detections": image_tables.DETECTED_BOXES,
    "localization/images": image_tables.IMAGES,
    "localization/labels": image_tables.IMAGE_LABELS,
    "localization/similarity": image_tables.SIMILARITY,
    "localization/truth": image_tables.TRUE_BOXES,
}


@pytest.mark.parametrize(
    ("name", "path"),
    [(name, path) for name in READERS for path in sorted(HERE.glob(f"format-*/{name}.parquet"))],
)
def test_a_table_opens_whole(name, path):
    table, written = READERS[name].read(path), pq.read_table(path)
    assert len(table) == written.num_rows
    assert set(table.columns) >= set(written.column_names)


@pytest.mark.parametrize("folder", sorted(HERE.glob("format-*/scene_graphs")), ids=str)
def test_a_model_on_its_cache_predicts_what_it_did(folder):
    first = HERE / "format-1/scene_graphs"  # the cache's format has not changed
    model, cache = load_model(folder / "model").model, ProposalCache([first / "proposals"])
    frames = tables.FRAMES.read(first / "frames.parquet")
    now = predict_test_split(model, cache, frames, torch.device("cpu"))
    then = tables.PREDICTIONS.read(folder / "predictions.parquet")
    for column in ("affinity", "probabilities"):
        np.testing.assert_allclose(now[column].tolist(), then[column].tolist(), atol=1e-4)


def test_a_model_of_format_1_keeps_its_last_norm():
    old, new = (load_model(HERE / f"format-{n}/scene_graphs/model").model for n in (1, 2))
    assert "temporal.norm.weight" in old.state_dict().keys() - new.state_dict().keys()


def test_localizations_networks_and_arrays_open():
    folder = HERE / "format-1/localization"
    detector = FastRcnn.load(folder / "detector")
    assert detector.classes == ["bag", "chair", "phone/camera", "sandwich"]
    assert not Segmenter.load(folder / "segmenter").training
    assert Parameters.read(folder / "parameters.json").neighbours == 3
    windows = ImageArrays(folder / "windows", "windows")
    assert [found[0].tolist() for found in windows.values()] == [[0, 0, 1, 1]] * 64
