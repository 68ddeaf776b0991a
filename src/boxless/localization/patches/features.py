"""What frozen networks say of each patch of a picture: how it looks, and what it means."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from boxless.core.boxes import Floats
from boxless.core.hub import pinned
from boxless.core.precision import has_quick_bfloat16
from boxless.core.requirements import required_revisions
from boxless.detection.backbones import Backbone, load_backbone
from boxless.localization.settings import PatchSettings

CLOSER_SHARE = 0.6  # of `side`, for a crop around a small thing


class PatchFeatures:
    """Each network is loaded when it is first needed, at the commit that held at the start."""

    def __init__(self, settings: PatchSettings, device: torch.device) -> None:
        self.settings, self.device = settings, device
        self.revisions = required_revisions(settings.requirements(""))
        is_quick = settings.precision == "auto" and has_quick_bfloat16(device)
        self.is_lowered = is_quick or settings.precision == "bfloat16"

    def __call__(self, rgbs: Sequence[NDArray[np.uint8]]) -> list[dict[str, Floats]]:
        """Of pictures [H, W, 3], stretched to squares: `looks` [g, g, C] and `meanings` [h, h, D].

        Both are in half precision, as they are stored. There are no meanings without `names`.
        """
        found = {"looks": self._looks.describe_batch(rgbs, self.settings.side)}
        if self.settings.names:
            side = (self._meanings.fixed_hw or [self.settings.side])[0]
            found["meanings"] = self._meanings.describe_batch(rgbs, side)
        return [
            {name: batch[at]["map"].astype(np.float16) for name, batch in found.items()}
            for at in range(len(rgbs))
        ]

    def closer(self, crops: Sequence[NDArray[np.uint8]]) -> list[Floats]:
        """The `looks` of each, on a smaller grid."""
        stride, fixed = self._looks.stride, self._looks.fixed_hw
        side = (
            fixed[0]
            if fixed
            else max(round(CLOSER_SHARE * self.settings.side / stride), 2) * stride
        )
        return [own["map"] for own in self._looks.describe_batch(crops, side)]

    @cached_property
    def _looks(self) -> Backbone:
        return self._load(self.settings.model)

    @cached_property
    def _meanings(self) -> Backbone:
        return self._load(self.settings.names)

    def _load(self, name: str | None) -> Backbone:
        with pinned(self.revisions):
            backbone = load_backbone(name).to(self.device)
        return backbone.in_bfloat16() if self.is_lowered else backbone
