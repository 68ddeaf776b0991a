"""From predicted deltas to boxes. Widths count both edge pixels."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

MAX_LOG_GROWTH = math.log(1000 / 16)


def decode(
    deltas: Tensor, boxes_xyxy: Tensor, weights: Sequence[float], input_wh: tuple[int, int]
) -> Tensor:
    """Boxes [N, 4] moved by deltas [N, 4] (dx, dy, dw, dh) and clipped to the network's input."""
    shift, log_growth = (deltas / deltas.new_tensor(weights)).split(2, dim=1)
    extent = boxes_xyxy[:, 2:] - boxes_xyxy[:, :2] + 1
    centre = boxes_xyxy[:, :2] + extent / 2 + shift * extent
    half = extent * log_growth.clamp(max=MAX_LOG_GROWTH).exp() / 2
    corners = torch.cat([centre - half, centre + half - 1], dim=1)
    return corners.clamp(min=0).minimum(corners.new_tensor(input_wh * 2) - 1)
