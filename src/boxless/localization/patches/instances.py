"""From a class's map to its instances. A window is corners [4] as fractions of its picture."""

from math import isqrt

import cv2
import numpy as np
import torch
from torch import Tensor
from torchvision.ops import box_iou

CUTS = (0.4, 0.5, 0.6, 0.7, 0.8)  # of a map's peak
FINER = 4  # a map is interpolated by this much, so that an edge may lie within a patch
BLEED = 0.2  # of a patch: how far a map spreads past an object's edge
VOTING, MOST_VOTERS = 0.5, 128  # patches above this share of the peak vote
AGREEING, SAME = 0.5, 0.3  # IoU of a vote with the window that uses it up, and of two windows
SHARPNESS = 4  # a vote counts by its IoU to this power
HALF_SURE = 1.0  # the votes that give a window half of its map's confidence
DOUBT = 0.3  # scales the confidence in a window that no region confirms


def centres(side: int) -> Tensor:
    """Return x and y [side², 2] of the patches' centres, row after row."""
    axis = (torch.arange(side) + 0.5) / side
    return torch.cartesian_prod(axis, axis).flip(1)


def inside(windows: Tensor, points: Tensor) -> Tensor:
    """Flag [windows, points] the points that lie in each window."""
    return ((points >= windows[:, None, :2]) & (points <= windows[:, None, 2:])).all(-1)


def regions(class_map: Tensor, cut: float, lightest: float) -> Tensor:
    """Return windows [N, 4] of a map's [P] regions above `cut` of its peak, heaviest first.

    Those under `lightest` of the heaviest's weight are left out.
    """
    side = isqrt(len(class_map))
    fine = cv2.resize(class_map.view(side, side).numpy(), None, fx=FINER, fy=FINER)
    above = (fine >= cut * fine.max()).astype(np.uint8)
    _, members, stats, _ = cv2.connectedComponentsWithStats(above, connectivity=4)
    weights = np.bincount(members.ravel(), fine.ravel())[1:]
    order = np.argsort(-weights, kind="stable")[: np.sum(weights >= lightest * weights.max())]
    corner, extent = (torch.tensor(stats[1:, :4][order]) / FINER).split(2, dim=1)
    bleed = BLEED * (extent > 1)
    return torch.cat([corner + bleed, corner + extent - bleed], 1) / side


def instances(class_map: Tensor, votes: Tensor, most: int) -> tuple[Tensor, Tensor]:
    """Return windows [N, 4] and confidences [N], given each patch's vote [P, 4] for a window.

    Low cuts give a whole object, and high ones part touching objects. The votes choose among them.
    """
    windows = torch.cat([regions(class_map, cut, lightest=0.02) for cut in CUTS])
    voters = _voters(class_map)
    heat, overlaps = class_map[voters], box_iou(windows, votes[voters])
    held = inside(windows, centres(isqrt(len(class_map)))[voters]).float()
    unused, free = torch.ones(len(voters)), torch.ones(len(windows))
    chosen: list[int] = []
    confidences = []
    for _ in range(most):
        shares = overlaps**SHARPNESS * heat * unused
        support, best = ((shares @ heat) * free).max(0)
        if chosen and support < 1e-4:
            break
        within = held[best] * unused
        agreement = within @ overlaps[best] / (within.sum() + 0.5)
        mean_heat = support / shares[best].sum().clamp(min=1e-12)
        chosen.append(int(best))
        confidences.append(mean_heat * agreement.sqrt() * support / (support + HALF_SURE))
        unused = unused * (overlaps[best] < AGREEING)
        free = free * (box_iou(windows[best][None], windows)[0] < SAME)
    return windows[chosen], torch.stack(confidences)


def voted_instances(class_map: Tensor, votes: Tensor, most: int) -> tuple[Tensor, Tensor]:
    """Do as `instances` from votes alone, for objects that no cut parts. It is less exact."""
    voters = _voters(class_map)
    heat, windows = class_map[voters], votes[voters]
    overlaps, unused = box_iou(windows, windows).fill_diagonal_(1), torch.ones(len(voters))
    means: list[Tensor] = []
    confidences = []
    while unused.any() and len(means) < most:
        shares = overlaps**SHARPNESS * heat * unused
        support, best = ((shares @ heat) * unused).max(0)
        weights = shares[best] / shares[best].sum()
        means.append(weights @ windows)
        confidences.append(DOUBT * (weights @ heat) * support / (support + 2 * HALF_SURE))
        unused = unused * (overlaps[best] < AGREEING)
    return torch.stack(means), torch.stack(confidences)


def _voters(class_map: Tensor) -> Tensor:
    voters = (class_map >= VOTING * class_map.max()).nonzero()[:, 0]
    return voters[:: max(1, len(voters) // MOST_VOTERS)]
