"""The windows of a picture that a Fast R-CNN learns from in one step."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_iou

from boxless.localization.learning.fast_rcnn import shift_units

FOREGROUND_IOU, BACKGROUND_IOU = 0.5, 0.1
FOREGROUND_SHARE, BACKGROUND_SHARE = 0.25, 0.5  # at most; far windows fill the rest


class Sample(NamedTuple):
    windows: Tensor  # [N, 4], the foreground first
    allowed: Tensor  # [N, classes + 1]: the answers that are not wrong
    shifts: Tensor  # [foreground, 4]


def sample_windows(
    proposals: Tensor, boxes: Tensor, kinds: Tensor, classes: int, count: int
) -> Sample:
    """Up to `count` windows of a picture that has `boxes` [B, 4] of the classes `kinds` [B].

    A window far from every box may be an instance that nobody chose, so it is only taught that
    it is none of the classes that the picture lacks.
    """
    windows = torch.cat([boxes, proposals])
    windows = windows[torch.randperm(len(windows))]
    overlaps = box_iou(windows, boxes).nan_to_num()
    overlap, nearest = F.pad(overlaps, (0, 1)).max(1)  # padded, for a picture with no box
    is_foreground, is_far = overlap >= FOREGROUND_IOU, overlap < BACKGROUND_IOU
    foreground = is_foreground.nonzero()[: int(count * FOREGROUND_SHARE), 0]
    background = (~is_foreground & ~is_far).nonzero()[: int(count * BACKGROUND_SHARE), 0]
    far = is_far.nonzero()[: count - len(foreground) - len(background), 0]

    taken, near = torch.cat([foreground, background, far]), len(foreground) + len(background)
    allowed = torch.zeros(len(taken), classes + 1, dtype=torch.bool)
    allowed[torch.arange(len(foreground)), kinds[nearest[foreground]]] = True
    allowed[len(foreground) :, -1] = True
    allowed[near:, kinds] = True
    shifts = (boxes[nearest[foreground]] - windows[foreground]) / shift_units(windows[foreground])
    return Sample(windows[taken], allowed, shifts)
