"""A small network by which each patch votes for the window of its own object, of whatever class.

Its teachers, the regions of maps, run touching objects together. So it is also shown objects that
were pasted beside others of their class, whose separate windows are known.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import isqrt
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torchvision.ops import generalized_box_iou_loss

from boxless.localization.patches.instances import centres, inside, regions
from boxless.localization.patches.maps import SCALE

WIDTH, DILATIONS = 64, (1, 2, 4)
TEACHING_CUT, LIGHTEST = 0.6, 0.25
VOTES_TAUGHT = 24  # in each picture of a step
PASTED_SHARE = 0.8  # of the pictures
PASTED_FROM, STILL_SEEN = 0.5, 0.6  # a pasted patch's least heat; what must stay of each object


class Voter(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(channels, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.GroupNorm(1, WIDTH), nn.Conv2d(WIDTH, WIDTH, 3, 1, step, step), nn.GELU()
            )
            for step in DILATIONS
        )
        self.reach = nn.Linear(WIDTH, 4)

    def forward(self, patches: Tensor) -> Tensor:
        """Return the windows [B, P, 4] that patches [B, P, C] vote for."""
        side = isqrt(patches.shape[1])
        hidden = self.narrow(SCALE * patches).unflatten(1, (side, side)).permute(0, 3, 1, 2)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        with torch.autocast(patches.device.type, enabled=False):
            reach = self.reach(hidden.flatten(2).mT.float())
        # It starts at a window of about a third of the picture's side.
        before, after = (0.3 * reach - 1.7).exp().split(2, dim=-1)
        own = centres(side).to(patches.device)
        return torch.cat([own - before, own + after], -1)


class Region(NamedTuple):
    picture: int
    kind: int
    window: Tensor  # [4]
    heat: Tensor  # [P]: its class's map, and 0 outside the window


def regions_of(picture: int, kind: int, class_map: Tensor) -> list[Region]:
    windows = regions(class_map, TEACHING_CUT, LIGHTEST)
    heats = inside(windows, centres(isqrt(len(class_map)))) * class_map
    found = (Region(picture, kind, *own) for own in zip(windows, heats, strict=True))
    return [region for region in found if region.heat.any()]


class Lessons:
    """The voter learns from the pictures that have regions. `patches` gives a picture's [P, C]."""

    def __init__(self, found: Sequence[Region], patches: Callable[[int], Tensor]) -> None:
        by_picture, self._by_kind = defaultdict(list), defaultdict(list)
        for region in found:
            by_picture[region.picture].append(region)
            self._by_kind[region.kind].append(region)
        self._pictures, self._patches = list(by_picture.values()), patches

    def __len__(self) -> int:
        return len(self._pictures)

    def loss(self, voter: Voter, chosen: Sequence[int], seed: int) -> Tensor:
        rng = np.random.default_rng(seed)
        lessons = zip(*(self._lesson(self._pictures[at], rng) for at in chosen), strict=True)
        patches, voters, wanted = map(torch.stack, lessons)
        voters = voters[..., None].expand(-1, -1, 4).to(patches.device)
        votes = voter(patches).gather(1, voters)
        return generalized_box_iou_loss(votes, wanted.to(patches.device), reduction="mean")

    def _lesson(self, own: list[Region], rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """Return patches [P, C], some that vote [V], and the windows [V, 4] they should name."""
        patches = self._patches(own[0].picture)
        if rng.random() < PASTED_SHARE:
            patches, own = self._with_neighbour(patches, own, rng)
        # A rare class counts for more than its share.
        chances = np.array(
            [r.heat**2 / (r.heat**2).sum() / len(self._by_kind[r.kind]) ** 0.5 for r in own], float
        )
        drawn = rng.choice(chances.size, VOTES_TAUGHT, p=chances.ravel() / chances.sum())
        region, voters = np.divmod(drawn, len(patches))
        return patches, torch.tensor(voters), torch.stack([own[at].window for at in region])

    def _with_neighbour(
        self, patches: Tensor, own: list[Region], rng: np.random.Generator
    ) -> tuple[Tensor, list[Region]]:
        host = own[rng.integers(len(own))]
        alike = self._by_kind[host.kind]
        guest = alike[rng.integers(len(alike))]
        (host_at, host_size), (guest_at, guest_size) = map(_centre_and_size, (host, guest))
        scale = ((host_size.prod() / guest_size.prod()).sqrt() * rng.uniform(0.6, 1.1)).clip(
            0.4, 1.3
        )
        size = guest_size * scale
        aside = [rng.choice([-1, 1]) * rng.uniform(0.6, 0.9), rng.normal(0, 0.2)]
        at = host_at + (host_size + size) / 2 * torch.tensor(aside).float()

        side = isqrt(len(patches))
        origins = (centres(side) - at) / scale + guest_at
        column, row = (origins * side).long().clamp(0, side - 1).T
        heat = guest.heat[row * side + column] * inside(guest.window[None], origins)[0]
        covered = heat > PASTED_FROM
        if covered.sum() < 4 or any(
            r.heat[~covered].sum() < STILL_SEEN * r.heat.sum() for r in own
        ):
            return patches, own
        pasted = self._patches(guest.picture)[(row * side + column).to(patches.device)]
        window = torch.cat([at - size / 2, at + size / 2]).clamp(0, 1)
        return pasted.where(covered[:, None].to(patches.device), patches), [
            *(region._replace(heat=region.heat * ~covered) for region in own),
            guest._replace(window=window, heat=heat * covered),
        ]


def _centre_and_size(region: Region) -> tuple[Tensor, Tensor]:
    near, far = region.window.split(2)
    return (near + far) / 2, far - near
