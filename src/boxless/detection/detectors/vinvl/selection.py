"""Which of a picture's (proposal, class) pairs become detections."""

from typing import NamedTuple

import torch
from torch import Tensor
from torchvision.ops import batched_nms

from boxless.detection.detectors.vinvl.architecture import Architecture
from boxless.detection.detectors.vinvl.box_coding import decode

# Whether a pair survives depends only on the pairs that outscore it. So leaving out all pairs
# below a floor is exact for those above it, and the floor need only drop until enough are found.
FLOORS = (1, 1 / 4, 1 / 16, 1 / 256, 0)  # as shares of the score threshold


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
