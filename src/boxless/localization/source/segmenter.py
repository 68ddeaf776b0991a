"""A fully convolutional segmenter of the source's things and stuff, on the backbone's map."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from boxless.core.boxes import Floats
from boxless.core.hub import revisions_of
from boxless.core.precision import without_tf32
from boxless.data.fitting import MASK_SIDE
from boxless.data.reading import UNLABELLED
from boxless.localization.regions import as_tensor
from boxless.localization.settings import SegmenterSettings
from boxless.storage.networks import load_weights, read_network_settings, save_network
from boxless.training.loop import Losses, Stepper, fit
from boxless.training.schedule import Schedule

IMAGES_PER_STEP = 8
DROPOUT, WEIGHT_DECAY = 0.1, 0.05


class Segmenter(nn.Module):
    """Its classes are the source's things, then its stuff."""

    def __init__(self, channels: int, width: int, classes: int) -> None:
        super().__init__()
        self.blueprint = {"channels": channels, "width": width, "classes": classes}
        self.layers = nn.Sequential(
            nn.Dropout2d(DROPOUT),
            nn.Conv2d(channels, width, 1),
            nn.GELU(),
            nn.Conv2d(width, classes, 3, padding=1, padding_mode="replicate"),
        )

    def forward(self, feature_maps: Tensor, side: int) -> Tensor:
        """Return the logits [B, classes, side, side] of maps [B, g, g, C]."""
        return F.interpolate(self.layers(feature_maps.permute(0, 3, 1, 2)), side, mode="bilinear")

    @torch.inference_mode()
    @without_tf32()
    def logits(self, feature_map: Floats) -> Floats:
        """Return the logits [classes, MASK_SIDE, MASK_SIDE] of one stored map."""
        maps = as_tensor(feature_map, next(self.parameters()).device)[None]
        return self(maps, MASK_SIDE)[0].contiguous().cpu().numpy()

    def save(self, folder: Path, backbone: Mapping[str, Any]) -> None:
        """`backbone` holds the settings of the one whose maps this reads."""
        revisions = revisions_of(filter(None, [backbone.get("model")]))
        save_network(self, {"head": self.blueprint, "backbone": backbone}, revisions, folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        segmenter = cls(**read_network_settings(folder)["head"])
        load_weights(segmenter, folder)
        return segmenter


def train_segmenter(
    images: Sequence[str],
    maps: Mapping[str, Floats],
    masks: Mapping[str, Floats],
    classes: int,
    settings: SegmenterSettings,
    seed: int,
    device: torch.device,
    progress: Path | None = None,
) -> Segmenter:
    """The backbone stays frozen, so that a target's maps serve this and MIL alike."""
    torch.manual_seed(seed)
    segmenter = Segmenter(maps[images[0]].shape[-1], settings.width, classes).to(device)
    schedule = Schedule(len(images), IMAGES_PER_STEP, settings.epochs, "cosine")
    order = nn.Parameter(torch.arange(len(images)), requires_grad=False)  # of the epoch in hand

    def losses_at(step: int) -> Losses:
        if step % schedule.steps_per_epoch == 0:
            order.copy_(torch.randperm(len(images)))
        names = [images[index] for index in schedule.chosen(step, order)]
        inputs = as_tensor(np.stack([maps[name] for name in names]), device)
        # Half the masks' side is still finer than the backbone's map.
        wanted = as_tensor(np.stack([masks[name][::2, ::2] for name in names]), device).long()
        logits = segmenter(inputs, wanted.shape[-1])
        errors = F.cross_entropy(logits, wanted, ignore_index=UNLABELLED, reduction="none")
        return {"total": errors.mean()}

    state = nn.ModuleList([segmenter, nn.ParameterList([order])])
    stepper = Stepper(state, [(segmenter.parameters(), settings.learning_rate)], WEIGHT_DECAY)
    fit(stepper, schedule, losses_at, lambda _: "Lower segmenter.learning_rate.", progress)
    return segmenter


def segmentation_iou(
    segmenter: Segmenter,
    images: Sequence[str],
    maps: Mapping[str, Floats],
    masks: Mapping[str, Floats],
    classes: Sequence[str],
) -> pd.DataFrame:
    """Return each `class`'s `iou` in percent over labelled pixels, and the `mean` of those seen."""
    count = len(classes)
    confusion = np.zeros((count, count), np.int64)
    for image in images:
        true, found = masks[image].astype(np.int64), segmenter.logits(maps[image]).argmax(0)
        cells = (true * count + found)[true != UNLABELLED]
        confusion += np.bincount(cells, minlength=count**2).reshape(count, count)
    shared = confusion.diagonal()
    union = confusion.sum(0) + confusion.sum(1) - shared
    iou = pd.Series(100 * shared / union.clip(min=1)).where(confusion.sum(1) > 0)
    return pd.DataFrame({"class": [*classes, "mean"], "iou": [*iou, iou.mean()]})
