"""What frozen networks say of each patch of a picture, and of the name of each class."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from boxless.core.boxes import Floats
from boxless.core.hub import pinned
from boxless.core.precision import has_quick_bfloat16
from boxless.core.requirements import required_revisions
from boxless.core.text import letters
from boxless.detection.backbones import Backbone, load_backbone
from boxless.localization.settings import PatchSettings

CLOSER_SHARE = 0.6  # of `side`, for a crop around a small thing
# What a patch may be instead of a class. One that is a class is left out.
BACKGROUND = (
    *("wall", "floor", "ceiling", "sky", "grass", "tree", "road", "ground", "water", "building"),
    *("mountain", "sand", "snow", "window", "fence", "room", "field", "curtain", "shelf", "rock"),
)
PEOPLE = ("person", "face", "hand", "clothes")  # background only where no class is a person


class PatchFeatures:
    """Each network is loaded when it is first needed, at the commit that held at the start."""

    def __init__(self, settings: PatchSettings, device: torch.device) -> None:
        self.settings, self.device = settings, device
        self.revisions = required_revisions(settings.requirements(""))
        is_quick = settings.precision == "auto" and has_quick_bfloat16(device)
        self.uses_bfloat16 = is_quick or settings.precision == "bfloat16"

    def __call__(self, rgbs: Sequence[NDArray[np.uint8]]) -> list[dict[str, Floats]]:
        """Return `looks` [g, g, C] and `meanings` [h, h, D] of pictures [H, W, 3], made square.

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
        """Return the `looks` of each crop, on a smaller grid."""
        stride, fixed = self._looks.stride, self._looks.fixed_hw
        cells = max(round(CLOSER_SHARE * self.settings.side / stride), 2)
        side = fixed[0] if fixed else cells * stride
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
        return backbone.in_bfloat16() if self.uses_bfloat16 else backbone


def words_for(classes: Sequence[str]) -> list[str]:
    """List the classes in words, as "cup or glass" for cup/glass, and then the background."""
    taken = {letters(part) for name in classes for part in name.split("/")}
    others = [*BACKGROUND, *(() if "person" in taken else PEOPLE)]
    spoken = [name.replace("_", " ").replace("/", " or ") for name in classes]
    return [*spoken, *(word for word in others if word not in taken)]


def word_vectors(model: str, words: Sequence[str]) -> Tensor:
    """Return unit vectors [words, D], which compare with SigLIP's `meanings` of patches."""
    from boxless.detection.siglip import sentence_vectors

    return torch.stack([*sentence_vectors(model, (f"a photo of a {word}" for word in words))])
