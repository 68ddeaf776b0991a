"""Fast R-CNN (Girshick, 2015): the backbone's last layers, and a head that pools each window."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torchvision.ops import batched_nms
from tqdm import tqdm

from boxless.core.boxes import CORNERS, Floats, grown
from boxless.localization.regions import RING_GROWTH, as_tensor, mean_and_contrast, pool
from boxless.localization.settings import BackboneSettings
from boxless.localization.tables import DETECTED_BOXES
from boxless.storage.networks import load_weights, read_network_settings, save_network
from boxless.vision.backbones import as_maps, load_backbone

BINS, BIN_CHANNELS = 4, 32  # the grid that shows the head where in a window the object lies
DROPOUT = 0.3
SHIFT_UNIT = 0.1  # of a window's side
WINDOWS_AT_ONCE = 1000
LOWEST_CONFIDENCE, NMS_IOU, MOST_DETECTIONS = 0.005, 0.3, 100


class FastRcnn(nn.Module):
    def __init__(
        self, backbone: BackboneSettings, channels: int, width: int, classes: Sequence[str]
    ) -> None:
        super().__init__()
        self.classes = list(classes)
        self.blueprint = {
            "backbone": backbone.model_dump(),
            "channels": channels,
            "width": width,
            "classes": self.classes,
        }
        self.tail = load_backbone(backbone.model, backbone.tuned_layers).tail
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

    def save(self, folder: Path) -> None:
        save_network(self, self.blueprint, folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        blueprint = read_network_settings(folder)
        detector = cls(BackboneSettings(**blueprint.pop("backbone")), **blueprint)
        load_weights(detector, folder)
        return detector


def shift_units(windows: Tensor) -> Tensor:
    """What a shift of 1 moves each corner [N, 4] by."""
    return SHIFT_UNIT * (windows[:, 2:] - windows[:, :2]).clamp(min=1e-3).repeat(1, 2)


def detect(
    detector: FastRcnn,
    images: pd.DataFrame,
    trunks: Mapping[str, Floats],
    windows: Mapping[str, Floats],
) -> pd.DataFrame:
    """DETECTED_BOXES of some IMAGES."""
    found = []
    rows = images[["image", "width", "height"]].to_numpy()
    for image, width, height in tqdm(rows, "detecting", unit="image", disable=None):
        logits, refined = detector.score(trunks[image], windows[image])
        probabilities = logits.softmax(1)[:, :-1]
        proper = (refined[:, 2:] > refined[:, :2]).all(1, keepdim=True)
        window, kind = ((probabilities >= LOWEST_CONFIDENCE) & proper).nonzero().T
        boxes, confidence = refined[window], probabilities[window, kind]
        kept = batched_nms(boxes, confidence, kind, NMS_IOU)[:MOST_DETECTIONS]
        corners = boxes[kept].numpy() * (width, height, width, height)
        names = np.array(detector.classes)[kind[kept].numpy()]
        table = pd.DataFrame(corners, columns=list(CORNERS))
        found.append(
            table.assign(image=image, class_name=names, confidence=confidence[kept].numpy())
        )
    return DETECTED_BOXES.concat(found)
