"""Looking at part of a picture. A window is corners [4] as fractions of a picture or a crop."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

MARGIN_PIXELS = 16


def around(boxes_xyxy: Tensor, growth: float, least_aspect: float, size: Tensor) -> Tensor:
    """Return crops [N, 4] in whole pixels. `size` is the picture's (w, h, w, h)."""
    near, far = boxes_xyxy.split(2, dim=1)
    sides = (far - near).maximum(least_aspect * (far - near).amax(1, keepdim=True))
    reach = (growth * sides + MARGIN_PIXELS) / 2
    crops = torch.cat([(near + far) / 2 - reach, (near + far) / 2 + reach], 1)
    return crops.clamp(min=0).minimum(size).round().long()


def cropped(rgb: NDArray[np.uint8], crop_xyxy: Tensor) -> NDArray[np.uint8]:
    x1, y1, x2, y2 = crop_xyxy.tolist()
    return rgb[y1:y2, x1:x2]


def within(crop: Tensor, windows: Tensor) -> Tensor:
    """Turn windows [N, 4] of a crop into windows of the picture, in which `crop` [4] is one."""
    near, far = crop.split(2)
    return near.tile(2) + windows * (far - near).tile(2)
