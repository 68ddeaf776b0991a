import numpy as np
import pandas as pd
import pytest
import torch
from kept_work import write_shard
from PIL import Image
from pla_folders import detector_settings, vocabulary_of, write_pla_frame
from tiny_detectors import seeded_backbone

from boxless.core.errors import BoxlessError
from boxless.core.requirements import RequiredModel
from boxless.detection.backbones import load_backbone
from boxless.detection.cache import ProposalCache
from boxless.detection.detector import ProposalSettings

CPU = torch.device("cpu")
BOXES = torch.tensor([[0.0, 0, 30, 30], [130, 60, 160, 90]])
GREY = np.full((90, 160, 3), 128, np.uint8)
SMALL_SWIN = {"embed_dim": 6, "depths": (1, 1, 1, 1), "num_heads": (1, 1, 1, 1)}


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("test_resnet", {}), ("test_vit", {}), ("swin_tiny_patch4_window7_224", SMALL_SWIN)],
)
def test_a_feature_describes_its_own_part_of_the_picture(name, sizes, tmp_path):
    backbone = load_backbone(seeded_backbone(tmp_path, name, **sizes))
    painted = GREY.copy()
    painted[60:, 130:] = (255, 0, 0)

    before, after = (backbone.pooling(rgb)(BOXES, 2) for rgb in (GREY, painted))

    assert after.shape == (2, backbone.channels, 2, 2)
    far, near = (after - before).abs().mean((1, 2, 3))
    assert near > 3 * far


def test_the_model_runs_once_and_only_for_a_box(tmp_path):
    backbone, passes = load_backbone(seeded_backbone(tmp_path)), []
    backbone.trunk.register_forward_hook(lambda *_: passes.append(1))
    pool = backbone.pooling(GREY)
    assert pool(BOXES[:0], 7).shape == (0, backbone.channels, 7, 7)
    assert not passes
    assert torch.equal(pool(BOXES, 1), torch.cat([pool(box[None], 1) for box in BOXES]))
    assert len(passes) == 1


def test_an_imported_cache_gets_union_features(tmp_path):
    records = [{"rect": BOXES[row], "conf": 0.5, "class": row + 1} for row in (0, 1)]
    write_pla_frame(tmp_path / "pla", "a.mp4", 1, [], [])
    write_pla_frame(tmp_path / "pla", "a.mp4", 2, records, np.ones((2, 192)))
    Image.fromarray(GREY).save(tmp_path / "grey.png")
    pictures = pd.DataFrame({"video": "a.mp4", "frame": [1, 2], "path": str(tmp_path / "grey.png")})
    pictures["source"] = None
    name = seeded_backbone(tmp_path / "model")
    detector = detector_settings(
        "imported", root=tmp_path / "pla", union_backbone=name, union_grid=2
    )
    settings = ProposalSettings(detector=detector, synonyms={})

    write_shard(pictures, vocabulary_of(("person", "bed")), settings, tmp_path / "shard")

    whole = load_backbone(name).pooling(GREY)(torch.tensor([[0.0, 0, 160, 90]]), 2)
    union = ProposalCache([tmp_path / "shard"]).features(np.array([0])).union
    np.testing.assert_array_equal(union, whole.half())


def test_a_folder_without_a_timm_model_is_named(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "detr"}')
    with pytest.raises(
        BoxlessError, match=f"{tmp_path}' is not a DINOv2, a SigLIP or a timm model"
    ):
        load_backbone(str(tmp_path))


@pytest.mark.hub
def test_a_hub_name_gives_the_pretrained_model():
    name = "timm/resnet18.a1_in1k"
    try:
        RequiredModel(name, "union_backbone").check()
    except BoxlessError:
        pytest.skip(f"{name} cannot be fetched")
    first, second = (load_backbone(name).pooling(GREY)(BOXES, 1) for _ in range(2))
    assert first.shape == (2, 512, 1, 1)
    assert torch.equal(first, second)  # as freshly drawn weights would not be
