"""ROI-align as one matrix product."""

import torch
from torch import Tensor
from torchvision.ops import roi_align


def pool_regions(feature_map: Tensor, boxes_xyxy: Tensor, grid: int) -> Tensor:
    """Features [P, C, grid, grid] of boxes [P, 4], given in fractions of the map [C, h, w].

    This equals `roi_align(aligned=True)`, which on a CPU would sample each of the thousands of
    channels apart. Its weights are separable, so they are found once for each axis instead.
    """
    _, height, width = feature_map.shape
    across = _weights(boxes_xyxy[:, 0::2], width, grid)
    down = _weights(boxes_xyxy[:, 1::2], height, grid)
    weights = torch.einsum("pyi,pxj->pijyx", down, across)
    return torch.einsum("pijyx,cyx->pcij", weights, feature_map)


def _weights(spans: Tensor, cells: int, grid: int) -> Tensor:
    """The share [P, cells, grid] of each cell of an axis in each bin of spans [P, 2]."""
    start, end = (spans * cells).unbind(1)
    zero = torch.zeros_like(start)
    strips = torch.stack([zero, start, zero, end, zero + 1], dim=1)  # the map's index, and corners
    impulses = torch.eye(cells, device=spans.device).view(1, cells, 1, cells)
    return roi_align(impulses, strips, (1, grid), aligned=True).squeeze(2)
