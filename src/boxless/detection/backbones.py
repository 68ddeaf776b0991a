"""A DINOv2, a SigLIP or a timm model, cut into a frozen trunk and a tail that can be tuned.

The tail gives tokens [B, 1 + h × w, C]: one for the whole picture, then its map row after row.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import roi_align
from torchvision.transforms.v2.functional import InterpolationMode, resize

from boxless.core.boxes import Floats
from boxless.core.devices import fetch, send
from boxless.core.errors import BoxlessError
from boxless.core.precision import compute_in_bfloat16, without_tf32

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SHORT_SIDE, LONG_SIDE = 480, 1000  # for pooling, the input is as large as both allow, by default


@dataclass(eq=False)
class Backbone:
    trunk: nn.Module
    tail: nn.Module
    stride: int
    channels: int
    mean: Sequence[float] = MEAN
    deviation: Sequence[float] = DEVIATION
    fixed_hw: Sequence[int] | None = None
    transformer: Any = None  # the whole model, if it is of transformers
    is_bicubic: bool = False  # whether pictures are resized as by SigLIP's image processor

    def to(self, device: torch.device) -> Self:
        self.trunk.to(device)
        self.tail.to(device)
        return self

    def in_bfloat16(self) -> Self:
        """Call this for inference alone, once the backbone is on its device."""
        device = next(self.trunk.parameters()).device
        for part in (self.trunk, self.tail):
            compute_in_bfloat16(part, device)
            for layer in part.modules():
                if isinstance(layer, nn.Linear):
                    layer.bfloat16()  # or each pass would convert its weights again
        if device.type == "cpu" and self.transformer:
            from transformers import AttentionInterface

            # In bfloat16 on a CPU, torch's fused kernel takes twice as long.
            AttentionInterface.register("boxless_by_head", _by_head)
            self.transformer.set_attn_implementation("boxless_by_head")
        return self

    def describe(self, rgb: NDArray[np.uint8], side: int) -> dict[str, Floats]:
        """Stretch [H, W, 3] to a square, and return `trunk`, `map` [g, g, C] and `whole` [C]."""
        return self.describe_batch([rgb], side)[0]

    @torch.inference_mode()
    @without_tf32()
    def describe_batch(
        self, rgbs: Sequence[NDArray[np.uint8]], side: int
    ) -> list[dict[str, Floats]]:
        """Describe pictures of any sizes in one pass."""
        if side % self.stride or list(self.fixed_hw or [side] * 2) != [side] * 2:
            wanted = self.fixed_hw or f"a multiple of the patch size, {self.stride}"
            raise BoxlessError(f"The backbone's side ({side}) must be {wanted}.")
        device = next(self.trunk.parameters()).device
        resized = _bicubic if self.is_bicubic else _by_area
        squares = send(
            torch.from_numpy(np.stack([resized(rgb, side, side) for rgb in rgbs])), device
        )
        # Pictures travel as bytes, and each is looked up among its channel's 256 values.
        levels = torch.tensor((np.arange(256)[:, None] / 255 - self.mean) / self.deviation).float()
        pixels = send(levels, device).gather(0, squares.view(-1, 3).long()).view(squares.shape)
        trunk = self.trunk(pixels.permute(0, 3, 1, 2).contiguous())
        trunk, tokens = fetch([trunk, self.tail(trunk)])
        found = {"trunk": trunk, "map": as_maps(tokens), "whole": tokens[:, 0]}
        return [{name: batch[i].numpy() for name, batch in found.items()} for i in range(len(rgbs))]

    def pooling(
        self, rgb: NDArray[np.uint8], short_side: int = SHORT_SIDE
    ) -> Callable[[Tensor, int], Tensor]:
        """Make `Detections.pool` for a picture [H, W, 3]. The model runs at most once."""
        feature_map = cache(lambda: self._feature_map(rgb, short_side))

        def pool(boxes_xyxy: Tensor, grid: int) -> Tensor:
            if len(boxes_xyxy) == 0:
                return torch.empty(0, self.channels, grid, grid)
            maps = feature_map()[None]
            to_cells = [maps.shape[3] / rgb.shape[1], maps.shape[2] / rgb.shape[0]]
            boxes = boxes_xyxy.to(maps) * maps.new_tensor(to_cells * 2)
            # Unlike `pool_regions`, it rounds a box's feature the same whatever boxes come with it.
            return roi_align(maps, [boxes], grid, aligned=True).cpu()

        return pool

    @torch.no_grad()
    @without_tf32()
    def _feature_map(self, rgb: NDArray[np.uint8], short_side: int) -> Tensor:
        """Turn a picture [H, W, 3] into a map [C, h, w] of the same proportions."""
        long_side = short_side * LONG_SIDE / SHORT_SIDE
        scale = min(short_side / min(rgb.shape[:2]), long_side / max(rgb.shape[:2]))
        cells = [max(1, round(side * scale / self.stride)) for side in rgb.shape[:2]]
        size = list(self.fixed_hw or [count * self.stride for count in cells])
        if self.is_bicubic:
            rgb = _bicubic(rgb, *size)
        pixels = torch.tensor(rgb).to(next(self.trunk.parameters())).permute(2, 0, 1)[None] / 255
        pixels = F.interpolate(pixels, size, mode="bilinear", antialias=True)
        mean, deviation = pixels.new_tensor([self.mean, self.deviation])[..., None, None]
        tokens = self.tail(self.trunk((pixels - mean) / deviation))
        return tokens[0, 1:].T.unflatten(1, (size[0] // self.stride, -1))


def _by_head(
    _: Any, query: Tensor, key: Tensor, value: Tensor, *_mask: Any, scaling: float, **_options: Any
) -> tuple[Tensor, None]:
    """Attend with no mask, a head at a time: [B, heads, N, D] gives [B, N, heads, D]."""
    heads = zip(*(each.unbind(1) for each in (query * scaling, key, value)), strict=True)
    return torch.stack([(q @ k.mT).softmax(-1) @ v for q, k, v in heads], 2), None


def _by_area(rgb: NDArray[np.uint8], height: int, width: int) -> NDArray[Any]:
    method = cv2.INTER_AREA if rgb.shape[0] * rgb.shape[1] > height * width else cv2.INTER_LINEAR
    return cv2.resize(rgb, (width, height), interpolation=method)


def _bicubic(rgb: NDArray[np.uint8], height: int, width: int) -> NDArray[Any]:
    planes = torch.from_numpy(rgb.copy()).permute(2, 0, 1)
    resized: Tensor = resize(planes, [height, width], InterpolationMode.BICUBIC, antialias=True)
    return resized.permute(1, 2, 0).contiguous().numpy()


def as_maps(tokens: Tensor) -> Tensor:
    """Turn tokens [B, 1 + g², C] into maps [B, g, g, C]."""
    side = round((tokens.shape[1] - 1) ** 0.5)
    return tokens[:, 1:].unflatten(1, (side, side))


def load_backbone(name: str | None, tuned_layers: int = 1) -> Backbone:
    """Load by hub name or folder, or None for colour filters. Only a DINOv2 has a tail to tune."""
    if name is None:
        channels = _ColourFilters.CHANNELS
        return Backbone(_ColourFilters(), nn.LayerNorm(channels), _ColourFilters.CELL, channels)
    from transformers import AutoModel  # which takes seconds

    from boxless.detection.pretrained import load_pretrained, loading, stored_config

    if "architecture" in (config := stored_config("backbone", name)):
        with loading("backbone", name) as revision:
            return _from_timm(name, revision)
    if config.get("model_type") == "siglip":
        return _from_siglip(name)
    if config.get("model_type") != "dinov2":
        raise BoxlessError(
            f"The backbone '{name}' is not a DINOv2, a SigLIP or a timm model. Give a hub name "
            "such as facebook/dinov2-small or timm/resnet18.a1_in1k, or a folder with such a model."
        )
    model = load_pretrained(AutoModel, "backbone", name)
    blocks, cut = list(model.encoder.layer), -tuned_layers
    trunk = nn.Sequential(model.embeddings, *blocks[:cut])
    tail = nn.Sequential(*blocks[cut:], model.layernorm)
    return Backbone(
        trunk, tail, model.config.patch_size, model.config.hidden_size, transformer=model
    )


def _from_siglip(name: str) -> Backbone:
    from transformers import SiglipVisionModel

    from boxless.detection.pretrained import load_pretrained

    model = load_pretrained(SiglipVisionModel, "backbone", name)
    tail, config, half = _EachTokenAlone(model.head), model.config, (0.5,) * 3
    model.use_head = False
    model.register_forward_hook(lambda _, __, output: output.last_hidden_state)
    sizes, fixed_hw = (config.patch_size, config.hidden_size), [config.image_size] * 2
    return Backbone(model, tail, *sizes, half, half, fixed_hw, model, is_bicubic=True)


class _EachTokenAlone(nn.Module):
    """SigLIP's pooling head treats each token as the whole picture, so that words fit each."""

    def __init__(self, head: Any) -> None:
        super().__init__()
        self.head = head

    def forward(self, tokens: Tensor) -> Tensor:
        attention, width = self.head.attention, tokens.shape[-1]
        values = F.linear(
            tokens, attention.in_proj_weight[-width:], attention.in_proj_bias[-width:]
        )
        pooled = attention.out_proj(torch.cat([values.mean(1, keepdim=True), values], 1))
        return pooled + self.head.mlp(self.head.layernorm(pooled))


def _from_timm(name: str, revision: str | None) -> Backbone:
    import timm

    source = f"local-dir:{name}" if Path(name).is_dir() else f"hf-hub:{name}@{revision or 'main'}"
    model = timm.create_model(source, pretrained=True, features_only=True, out_indices=(-1,)).eval()
    maps, config = model.feature_info, model.pretrained_cfg
    channel_axis = -1 if getattr(model, "output_fmt", None) == "NHWC" else 1
    model.register_forward_hook(lambda _, __, last: _as_tokens(last[0].movedim(channel_axis, 1)))
    fixed_hw = config["input_size"][1:] if config.get("fixed_input_size") else None
    sizes = maps.reduction()[-1], maps.channels()[-1]
    return Backbone(model, nn.Identity(), *sizes, config["mean"], config["std"], fixed_hw)


def _as_tokens(maps: Tensor) -> Tensor:
    """Turn maps [B, C, h, w] into [B, 1 + h × w, C], with the mean for the whole picture."""
    cells = maps.flatten(2).mT
    return torch.cat([cells.mean(1, keepdim=True), cells], 1)


class _ColourFilters(nn.Module):
    """Random waves over colour space, averaged in cells, are enough for the demo's flat colours."""

    CELL, CHANNELS = 4, 64

    def __init__(self) -> None:
        super().__init__()
        seeded = torch.Generator().manual_seed(0)
        self.waves = nn.Parameter(torch.randn(self.CHANNELS // 2, 3, 1, 1, generator=seeded))

    def forward(self, pixels: Tensor) -> Tensor:
        phases = F.conv2d(pixels, self.waves)
        return _as_tokens(F.avg_pool2d(torch.cat([phases.sin(), phases.cos()], 1), self.CELL))
