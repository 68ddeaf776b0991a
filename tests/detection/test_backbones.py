import numpy as np
import pytest
import torch
from coloured_squares import save_tiny_siglip
from tiny_detectors import seeded_backbone
from transformers import SiglipImageProcessor

from boxless.detection.backbones import load_backbone

BOX = torch.tensor([[0.0, 0, 10, 10]])


def run_both_ways(backbone, rgb):
    backbone.describe(rgb, 32)
    backbone.pooling(rgb, 32)(BOX, 1)


@pytest.mark.parametrize("size", [(90, 160), (20, 24)])
def test_a_siglip_sees_what_its_processor_would_give_it(size, tmp_path):
    rgb = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    backbone, seen = load_backbone(save_tiny_siglip(tmp_path)), []
    backbone.trunk.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    run_both_ways(backbone, rgb)
    processor = SiglipImageProcessor(size={"height": 32, "width": 32})
    expected = processor(rgb, return_tensors="pt")["pixel_values"]
    torch.testing.assert_close(seen, [expected, expected])


def test_convolutions_run_without_tf32(tmp_path):
    backbone, seen = load_backbone(seeded_backbone(tmp_path)), []
    convolutions = torch.backends.cudnn.conv
    backbone.trunk.register_forward_hook(lambda *_: seen.append(convolutions.fp32_precision))
    run_both_ways(backbone, np.zeros((40, 40, 3), np.uint8))
    assert [*seen, convolutions.fp32_precision] == ["ieee", "ieee", "tf32"]
