"""A map of each class over a picture's patches, from a linear head and from the class's name."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from boxless.core.boxes import Floats
from boxless.localization.regions import as_tensor

SCALE = 10  # of unit patches, as a head sees them
AFFINITY_TEMPERATURE, NAME_TEMPERATURE = 0.1, 0.01


class ClassMaps(nn.Module):
    """It maps K classes over a picture's P = g × g patches, which come row after row."""

    mean: Tensor  # [C], of the training pictures' patches
    words: Tensor  # [K + background words, D], or empty
    name_shares: Tensor  # [K]: how far each map rests on the name

    def __init__(self, channels: int, classes: int, words: int, word_width: int) -> None:
        super().__init__()
        self.head = nn.Linear(channels, classes + 1)  # the background's is last
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("words", torch.zeros(words, word_width))
        self.register_buffer("name_shares", torch.zeros(classes))

    def patches(self, looks: Floats) -> Tensor:
        """Turn stored `looks` [g, g, C] into patches [P, C], centred and of unit length."""
        return F.normalize(as_tensor(looks, self.mean.device).flatten(0, 1) - self.mean, dim=1)

    @torch.no_grad()
    def forward(self, arrays: Mapping[str, Floats], present: Tensor | None = None) -> Tensor:
        """Return maps [K, P] from 0 to 1, on the CPU.

        Given the flags [K] of the classes that are `present`, no other competes for a patch, and
        each map peaks at 1.
        """
        patches = self.patches(arrays["looks"])
        affinities = (patches @ patches.T / AFFINITY_TEMPERATURE).softmax(1)
        logits = self.head(SCALE * patches)
        if present is not None:
            absent = F.pad(~present, (0, 1)).to(logits.device)
            logits = logits.masked_fill(absent, -torch.inf)
        maps = logits.softmax(1)[:, :-1].T @ affinities.T
        scaled = (lambda own: own) if present is None else peaking_at_one
        if "meanings" in arrays:
            named = self._named(arrays["meanings"], len(arrays["looks"])) @ affinities.T
            maps = scaled(maps).lerp(scaled(named @ affinities.T), self.name_shares[:, None])
        return scaled(maps).cpu()

    def _named(self, meanings: Floats, side: int) -> Tensor:
        cosines = F.normalize(as_tensor(meanings, self.mean.device), dim=-1) @ self.words.T
        shares = (cosines / NAME_TEMPERATURE).softmax(-1)[..., : len(self.name_shares)]
        return F.interpolate(shares.permute(2, 0, 1)[None], side, mode="bilinear")[0].flatten(1)


def peaking_at_one(maps: Tensor) -> Tensor:
    return maps / maps.amax(-1, keepdim=True).clamp(min=1e-12)
