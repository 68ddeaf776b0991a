"""Fast R-CNN (Girshick, 2015): the backbone's last layers, and a head that pools each window."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from boxless.core.boxes import Floats, grown
from boxless.core.hub import pinned
from boxless.core.requirements import required_revisions
from boxless.detection.backbones import Backbone, as_maps, load_backbone
from boxless.localization.edge_boxes import propose
from boxless.localization.network import Found, Locator, Picture
from boxless.localization.regions import RING_GROWTH, as_tensor, mean_and_contrast, pool
from boxless.localization.settings import BackboneSettings, WindowSettings

BINS, BIN_CHANNELS = 4, 32  # the grid that shows the head where in a window the object lies
DROPOUT = 0.3
SHIFT_UNIT = 0.1  # of a window's side
WINDOWS_AT_ONCE = 1000
LOWEST_CONFIDENCE, NMS_IOU, MOST_DETECTIONS = 0.005, 0.3, 100
# For a new picture, since the folder does not say which windows it was trained on.
NEW_WINDOWS, SEARCH_SIDES, SMALLEST_AREA = 1000, (160, 500), 0.005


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
        """[g, g, C] of one picture's cached trunk tokens."""
        return as_maps(self.tail(trunk[None]))[0]

    def forward(self, feature_map: Tensor, windows: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [N, classes + 1], the background's last, and shifts [N, 4] of the corners."""
        layout = pool(self.narrow(feature_map), grown(windows, RING_GROWTH), BINS).flatten(1)
        region = self.norm(torch.cat(mean_and_contrast(feature_map, windows), 1))
        outputs = self.head(torch.cat([region, layout], 1))
        return outputs[:, :-4], outputs[:, -4:]

    @torch.inference_mode()
    def score(self, trunk: Floats, windows: Floats) -> tuple[Tensor, Tensor]:
        """Logits and refined windows [N, 4] on the CPU, from one picture's stored arrays."""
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

    def find(self, arrays: Mapping[str, Floats], picture: Picture | None) -> Found:
        logits, refined = self.score(arrays["trunk"], arrays["windows"])
        probabilities = logits.softmax(1)[:, :-1]
        proper = (refined[:, 2:] > refined[:, :2]).all(1, keepdim=True)
        window, kind = ((probabilities >= LOWEST_CONFIDENCE) & proper).nonzero().T
        found = Found(refined[window], probabilities[window, kind], kind)
        return found.distinct(NMS_IOU).taken(slice(MOST_DETECTIONS))


def shift_units(windows: Tensor) -> Tensor:
    """What a shift of 1 moves each corner [N, 4] by."""
    return SHIFT_UNIT * (windows[:, 2:] - windows[:, :2]).clamp(min=1e-3).repeat(1, 2)
