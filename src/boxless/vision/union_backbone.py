"""Union features from a timm backbone, for detections that come without a feature map."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import roi_align

from boxless.core.errors import BoxlessError

SHORT_SIDE, LONG_SIDE = 480, 1000  # the input is as large as both allow, to the nearest cell


class UnionBackbone:
    """The last feature map of a timm model, given by its hub name or its folder."""

    def __init__(self, name: str, device: torch.device) -> None:
        source = "local-dir" if Path(name).is_dir() else "hf-hub"
        try:
            model = timm.create_model(
                f"{source}:{name}", pretrained=True, features_only=True, out_indices=(-1,)
            )
        except Exception as error:  # timm's and the hub's errors have no common base
            raise BoxlessError(
                f"The union_backbone '{name}' could not be loaded as a timm model "
                f"({type(error).__name__}: {error}). Give a hub name such as "
                "timm/resnet18.a1_in1k, or a folder with its config.json and weights."
            ) from error
        self.model = model.eval().requires_grad_(False).to(device)
        self.channels: int = model.feature_info.channels()[-1]
        self.stride: int = model.feature_info.reduction()[-1]
        self.channels_last = getattr(model, "output_fmt", None) == "NHWC"
        config = model.pretrained_cfg
        self.fixed_hw = tuple(config["input_size"][1:]) if config.get("fixed_input_size") else None
        self.mean = torch.tensor(config["mean"], device=device)[:, None, None]
        self.deviation = torch.tensor(config["std"], device=device)[:, None, None]

    def pooling(self, rgb: NDArray[np.uint8]) -> Callable[[Tensor, int], Tensor]:
        """`Detections.pool` for a picture [H, W, 3]. The model runs once, if there is a box."""
        feature_map = cache(lambda: self._feature_map(rgb))

        def pool(boxes_xyxy: Tensor, grid: int) -> Tensor:
            if len(boxes_xyxy) == 0:
                return torch.empty(0, self.channels, grid, grid)
            maps = feature_map()
            to_cells = [maps.shape[3] / rgb.shape[1], maps.shape[2] / rgb.shape[0]]
            boxes = boxes_xyxy.to(maps) * maps.new_tensor(to_cells * 2)
            return roi_align(maps, [boxes], grid, aligned=True).cpu()

        return pool

    def _feature_map(self, rgb: NDArray[np.uint8]) -> Tensor:
        """[H, W, 3] -> [1, C, h, w]."""
        sides = rgb.shape[:2]
        scale = min(SHORT_SIDE / min(sides), LONG_SIDE / max(sides))
        cells = [max(1, round(side * scale / self.stride)) for side in sides]
        size = self.fixed_hw or [count * self.stride for count in cells]
        pixels = torch.tensor(rgb, device=self.mean.device).permute(2, 0, 1)[None] / 255
        pixels = F.interpolate(pixels, size, mode="bilinear", antialias=True)
        (maps,) = self.model((pixels - self.mean) / self.deviation)
        return maps.permute(0, 3, 1, 2) if self.channels_last else maps
