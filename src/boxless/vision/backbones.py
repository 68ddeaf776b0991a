"""The backbone, cut into a frozen trunk, whose output is cached, and a tail that can be tuned.

Pictures are stretched to a square. The tail gives tokens [B, 1 + g², C]: one for the whole
picture, then a g × g map row after row.
"""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from boxless.core.boxes import Floats
from boxless.core.errors import BoxlessError
from boxless.localization.settings import BackboneSettings

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Backbone(nn.Module):
    def __init__(self, trunk: nn.Module, tail: nn.Module, side: int) -> None:
        super().__init__()
        self.trunk, self.tail, self.side = trunk, tail, side

    @torch.inference_mode()
    def describe(self, rgb: NDArray[np.uint8]) -> dict[str, Floats]:
        """Of a picture [H, W, 3]: its `trunk` tokens, `map` [g, g, C] and `whole` [C]."""
        shrinks = rgb.shape[0] * rgb.shape[1] > self.side**2
        method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        square = cv2.resize(rgb, (self.side, self.side), interpolation=method)
        pixels = torch.tensor((square / 255 - MEAN) / DEVIATION).to(next(self.parameters()))
        trunk = self.trunk(pixels.permute(2, 0, 1)[None])
        tokens = self.tail(trunk)
        found = {"trunk": trunk, "map": as_maps(tokens), "whole": tokens[:, 0]}
        return {name: batch[0].cpu().numpy() for name, batch in found.items()}


def as_maps(tokens: Tensor) -> Tensor:
    """[B, 1 + g², C] -> [B, g, g, C]."""
    side = round((tokens.shape[1] - 1) ** 0.5)
    return tokens[:, 1:].unflatten(1, (side, side))


def load_backbone(settings: BackboneSettings) -> Backbone:
    trunk, tail = _dinov2(settings) if settings.model else _colour_filters()
    return Backbone(trunk, tail, settings.side).eval()


def _dinov2(settings: BackboneSettings) -> tuple[nn.Module, nn.Module]:
    from transformers import AutoModel

    from boxless.vision.pretrained import load_quietly

    try:
        model, lacking = load_quietly(AutoModel, str(settings.model))
    except (OSError, ValueError) as error:
        raise BoxlessError(f"The backbone '{settings.model}' cannot be loaded: {error}") from error
    if model.config.model_type != "dinov2":
        raise BoxlessError(
            f"The backbone '{settings.model}' is a {model.config.model_type} model. "
            "Give one of the DINOv2 family, such as facebook/dinov2-small."
        )
    if lacking:
        raise BoxlessError(f"The backbone '{settings.model}' has no weights for {lacking[0]}.")
    if settings.side % model.config.patch_size:
        raise BoxlessError(
            f"backbone.side ({settings.side}) must be a multiple of the patch size of "
            f"'{settings.model}', {model.config.patch_size}."
        )
    blocks, cut = list(model.encoder.layer), -settings.tuned_layers
    trunk = nn.Sequential(model.embeddings, *blocks[:cut])
    return trunk, nn.Sequential(*blocks[cut:], model.layernorm)


class _ColourFilters(nn.Module):
    """Random waves over colour space, averaged in cells: enough for the demo's flat colours."""

    CELL, CHANNELS = 4, 64

    def __init__(self) -> None:
        super().__init__()
        seeded = torch.Generator().manual_seed(0)
        self.waves = nn.Parameter(torch.randn(self.CHANNELS // 2, 3, 1, 1, generator=seeded))

    def forward(self, pixels: Tensor) -> Tensor:
        phases = F.conv2d(pixels, self.waves)
        cells = F.avg_pool2d(torch.cat([phases.sin(), phases.cos()], 1), self.CELL).flatten(2).mT
        return torch.cat([cells.mean(1, keepdim=True), cells], 1)


def _colour_filters() -> tuple[nn.Module, nn.Module]:
    return _ColourFilters(), nn.LayerNorm(_ColourFilters.CHANNELS)
