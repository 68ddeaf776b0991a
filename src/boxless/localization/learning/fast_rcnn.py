"""Fast R-CNN (Girshick, 2015): the backbone's last layers, and a head that pools each window."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import box_iou

from boxless.core.boxes import Floats, grown
from boxless.core.hub import pinned
from boxless.core.requirements import required_revisions
from boxless.detection.backbones import Backbone, as_maps, load_backbone
from boxless.localization.edge_boxes import propose
from boxless.localization.network import Found, Locator, ReadPicture
from boxless.localization.regions import RING_GROWTH, as_tensor, mean_and_contrast, pool
from boxless.localization.settings import BackboneSettings, WindowSettings

BINS, BIN_CHANNELS = 4, 32  # the grid that shows the head where in a window the object lies
DROPOUT = 0.3
SHIFT_UNIT = 0.1  # of a window's side
WINDOWS_AT_ONCE = 1000
LOWEST_CONFIDENCE, NMS_IOU, MOST_DETECTIONS = 0.005, 0.3, 100
# For a new picture, since the folder does not say which windows it was trained on.
NEW_WINDOWS, SEARCH_SIDES, SMALLEST_AREA = 1000, (160, 500), 0.005
# For the windows that one step of training learns from.
FOREGROUND_IOU, BACKGROUND_IOU = 0.5, 0.1
FOREGROUND_SHARE, BACKGROUND_SHARE = 0.25, 0.5  # at most; far windows fill the rest


class FastRcnn(Locator):
    map_name: ClassVar[str] = "map"

    def __init__(
        self,
        backbone: BackboneSettings | Mapping[str, Any],
        channels: int,
        width: int,
        classes: Sequence[str],
    ) -> None:
        super().__init__(classes, backbone=dict(backbone), channels=channels, width=width)
        self.backbone = BackboneSettings.model_validate(backbone)
        self.revisions = required_revisions(self.backbone.requirements(""))
        self.tail = load_backbone(self.backbone.model, self.backbone.tuned_layers).tail
        self.stages = {"trunk": "feature_maps", "windows": "windows"}
        self.narrow = nn.Linear(channels, BIN_CHANNELS)
        self.norm = nn.LayerNorm(2 * channels)
        self.head = nn.Sequential(
            nn.Linear(2 * channels + BINS**2 * BIN_CHANNELS, width),
            nn.GELU(),
            nn.Dropout(DROPOUT),
            nn.Linear(width, len(classes) + 1 + 4),
        )

    def feature_map(self, trunk: Tensor) -> Tensor:
        """Compute the map [g, g, C] from one picture's cached trunk tokens."""
        return as_maps(self.tail(trunk[None]))[0]

    def forward(self, feature_map: Tensor, windows: Tensor) -> tuple[Tensor, Tensor]:
        """Return logits [N, classes + 1], the background's last, and corners' shifts [N, 4]."""
        layout = pool(self.narrow(feature_map), grown(windows, RING_GROWTH), BINS).flatten(1)
        region = self.norm(torch.cat(mean_and_contrast(feature_map, windows), 1))
        outputs = self.head(torch.cat([region, layout], 1))
        return outputs[:, :-4], outputs[:, -4:]

    @torch.inference_mode()
    def score(self, trunk: Floats, windows: Floats) -> tuple[Tensor, Tensor]:
        """Return logits and refined windows [N, 4] on the CPU, from a picture's stored arrays."""
        device = self.narrow.weight.device
        feature_map, own = self.feature_map(as_tensor(trunk, device)), as_tensor(windows, device)
        parts = [self(feature_map, some) for some in own.split(WINDOWS_AT_ONCE)]
        logits, shifts = (torch.cat(column) for column in zip(*parts, strict=True))
        return logits.cpu(), (own + shifts * shift_units(own)).clamp(0, 1).cpu()

    def describe(self, rgb: NDArray[np.uint8]) -> dict[str, Floats]:
        side = self.backbone.side
        search = WindowSettings(
            count=NEW_WINDOWS, long_side=np.clip(side, *SEARCH_SIDES), smallest_area=SMALLEST_AREA
        )
        return self._frozen.describe(rgb, side) | propose(rgb, search)

    @cached_property
    def _frozen(self) -> Backbone:
        with pinned(self.revisions):
            backbone = load_backbone(self.backbone.model, self.backbone.tuned_layers)
        return backbone.to(self.narrow.weight.device)

    def find(self, arrays: Mapping[str, Floats], picture: ReadPicture | None) -> Found:
        logits, refined = self.score(arrays["trunk"], arrays["windows"])
        probabilities = logits.softmax(1)[:, :-1]
        proper = (refined[:, 2:] > refined[:, :2]).all(1, keepdim=True)
        window, kind = ((probabilities >= LOWEST_CONFIDENCE) & proper).nonzero().T
        found = Found(refined[window], probabilities[window, kind], kind)
        return found.distinct(NMS_IOU).taken(slice(MOST_DETECTIONS))


def shift_units(windows: Tensor) -> Tensor:
    """Return how far a shift of 1 moves each corner of windows [N, 4]."""
    return SHIFT_UNIT * (windows[:, 2:] - windows[:, :2]).clamp(min=1e-3).repeat(1, 2)


class Sample(NamedTuple):
    windows: Tensor  # [N, 4], the foreground first
    allowed: Tensor  # [N, classes + 1]: the answers that are not wrong
    shifts: Tensor  # [foreground, 4]


def sample_windows(
    proposals: Tensor, boxes: Tensor, kinds: Tensor, classes: int, count: int
) -> Sample:
    """Draw up to `count` windows of a picture with `boxes` [B, 4] of the classes `kinds` [B].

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
