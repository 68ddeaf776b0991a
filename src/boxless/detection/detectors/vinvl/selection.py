"""From predicted deltas to boxes, and from those to detections. Widths count both edge pixels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torchvision.ops import batched_nms

from boxless.core.devices import send
from boxless.detection.detectors.vinvl.architecture import Architecture

# Whether a pair survives depends only on the pairs that outscore it. So leaving out all pairs
# below a floor is exact for those above it, and the floor need only drop until enough are found.
FLOORS = (1, 1 / 4, 1 / 16, 1 / 256, 0)  # as shares of the score threshold

MAX_LOG_GROWTH = math.log(1000 / 16)


class Selection(NamedTuple):
    """A selection lists D detections, the best first."""

    boxes_xyxy: Tensor  # [D, 4] in the input's pixels
    scores: Tensor  # [D]
    classes: Tensor  # [D], from 1
    proposals: Tensor  # [D], the row that each came from


def select_detections(
    proposals_xyxy: Tensor,
    probabilities: Tensor,
    deltas: Tensor,
    input_wh: tuple[int, int],
    architecture: Architecture,
) -> Selection:
    """Suppress within each class, then give each proposal the best class in which it survived.

    Proposals are [P, 4], probabilities [P, K] and deltas [P, K, 4]; class 0 is the background.
    """
    possible = probabilities > 0
    possible[:, 0].zero_()
    for floor in FLOORS:
        candidates = possible & (probabilities >= floor * architecture.score_threshold)
        rows, classes = candidates.nonzero(as_tuple=True)
        scores = probabilities[rows, classes]
        boxes = decode(
            deltas[rows, classes], proposals_xyxy[rows], architecture.box_weights, input_wh
        )
        # batched_nms moves classes apart by up to a million pixels: too far for single precision.
        survivors = batched_nms(
            boxes.double(), scores.double(), classes, architecture.class_nms_iou
        )
        winners = survivors[_first_occurrences(rows[survivors])]
        if len(winners) >= architecture.min_detections:
            break
    confident = int((scores[winners] >= architecture.score_threshold).sum())
    kept = winners[: min(max(confident, architecture.min_detections), architecture.max_detections)]
    return Selection(boxes[kept], scores[kept], classes[kept], rows[kept])


def _first_occurrences(values: Tensor) -> Tensor:
    """Return the rising positions at which each distinct entry of `values` [N] first appears."""
    ordered, positions = values.sort(stable=True)
    first = torch.ones_like(ordered, dtype=torch.bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return positions[first].sort().values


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
