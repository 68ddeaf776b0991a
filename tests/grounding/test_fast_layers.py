"""The rearranged layers against the library's, with biases and far samples."""

import torch
from transformers import GroundingDinoConfig
from transformers.models.grounding_dino import modeling_grounding_dino as library

from boxless.grounding import fast_layers


@torch.no_grad()
def test_folded_fusion_equals_the_librarys():
    torch.manual_seed(0)
    config = GroundingDinoConfig(d_model=16, encoder_ffn_dim=48, encoder_attention_heads=4)
    original = library.GroundingDinoBiMultiHeadAttention(config).eval()
    padding = [torch.arange(size) >= torch.tensor([[size], [size - 2]]) for size in (30, 5)]
    inputs = (torch.randn(2, 30, 16), torch.randn(2, 5, 16), *padding)

    (vision, _), (text, weights) = fast_layers.FoldedFusion(original)(*inputs)

    (their_vision, _), (their_text, their_weights) = original(*inputs)
    torch.testing.assert_close((vision, text, weights), (their_vision, their_text, their_weights))


def test_summed_sampling_equals_the_librarys_inside_and_outside_the_picture(monkeypatch):
    monkeypatch.setattr(fast_layers, "QUERIES_AT_ONCE", {"cpu": 64})
    torch.manual_seed(0)
    grids = [(5, 7), (3, 4), (1, 2)]
    locations = torch.rand(2, 200, 3, 3, 4, 2) * 2 - 0.5
    locations[:, :20] = locations[:, :20].round()  # on the edges
    locations[:, 20:30] *= 1000
    weights = torch.rand(2, 200, 3, 3, 4)
    inputs = (torch.randn(2, 49, 3, 8), torch.tensor(grids), grids, None, locations, weights, 64)
    torch.testing.assert_close(
        fast_layers.SummedSampling()(*inputs), library.MultiScaleDeformableAttention()(*inputs)
    )
