"""Features of boxes: ROI-align as one matrix product, or those of the nearest known box."""

import torch
from torch import Tensor
from torchvision.ops import box_iou, roi_align


def pool_regions(feature_map: Tensor, boxes_xyxy: Tensor, grid: int) -> Tensor:
    """Pool [P, C, grid, grid] from boxes [P, 4], given in fractions of the map [C, h, w].

    This equals `roi_align(aligned=True)`, which on a CPU would sample each of the thousands of
    channels apart. Its weights are separable, so they are found once for each axis instead.
    """
    return _summed(_region_weights(boxes_xyxy, feature_map, grid), feature_map)


def pool_boxes(feature_maps: Tensor, boxes_xyxy: Tensor, counts: list[int]) -> list[Tensor]:
    """Pool [N, C] from each of the maps [B, C, h, w], which owns the next N of the boxes."""
    weights = _region_weights(boxes_xyxy, feature_maps, 1).split(counts)
    return [_summed(*own).flatten(1) for own in zip(weights, feature_maps, strict=True)]


def features_of_nearest(known_xyxy: Tensor, features: Tensor, boxes_xyxy: Tensor) -> Tensor:
    """Boxes [P, 4] take the features [N, F] of the known box that overlaps them most, or zeros."""
    overlaps = box_iou(boxes_xyxy, known_xyxy).nan_to_num()
    rows = torch.nn.functional.pad(overlaps, (1, 0)).argmax(1)  # a tie at 0 goes to the padding
    return torch.nn.functional.pad(features, (0, 0, 1, 0))[rows.to(features.device)]


def _summed(weights: Tensor, feature_map: Tensor) -> Tensor:
    return torch.einsum("pijyx,cyx->pcij", weights, feature_map)


def _region_weights(boxes_xyxy: Tensor, maps: Tensor, grid: int) -> Tensor:
    """Return the share [P, grid, grid, h, w] of each cell of the maps in each bin of each box."""
    across = _weights(boxes_xyxy[:, 0::2], maps.shape[-1], grid)
    down = _weights(boxes_xyxy[:, 1::2], maps.shape[-2], grid)
    return torch.einsum("pyi,pxj->pijyx", down, across)


def _weights(spans: Tensor, cells: int, grid: int) -> Tensor:
    """Return the share [P, cells, grid] of each cell of an axis in each bin of spans [P, 2]."""
    start, end = (spans * cells).unbind(1)
    zero = torch.zeros_like(start)
    strips = torch.stack([zero, start, zero, end, zero + 1], dim=1)  # the map's index, and corners
    impulses = torch.eye(cells, device=spans.device).view(1, cells, 1, cells)
    return roi_align(impulses, strips, (1, grid), aligned=True).squeeze(2)
