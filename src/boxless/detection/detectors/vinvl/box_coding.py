"""From predicted deltas to boxes. Widths count both edge pixels."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from boxless.core.devices import send

MAX_LOG_GROWTH = math.log(1000 / 16)


def decode(
    deltas: Tensor, boxes_xyxy: Tensor, weights: Sequence[float], input_wh: tuple[int, int]
) -> Tensor:
    """Move boxes [N, 4] by deltas [N, 4] (dx, dy, dw, dh), and clip them to the input."""
    scale, limits = send(torch.tensor([weights, input_wh * 2], dtype=deltas.dtype), deltas.device)
    shift, log_growth = (deltas / scale).split(2, dim=1)
    extent = boxes_xyxy[:, 2:] - boxes_xyxy[:, :2] + 1
    centre = boxes_xyxy[:, :2] + extent / 2 + shift * extent
    half = extent * log_growth.clamp(max=MAX_LOG_GROWTH).exp() / 2
    corners = torch.cat([centre - half, centre + half - 1], dim=1)
    return corners.clamp(min=0).minimum(limits - 1)
