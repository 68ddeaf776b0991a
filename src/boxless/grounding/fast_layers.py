"""Two layers of Grounding DINO's encoder, rearranged to give the same values for less work.

Each takes the place, and the arguments, of a module of the library.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from boxless.core.devices import send

Attended = tuple[Tensor, Tensor]  # the update of one side, and its weights
QUERIES_AT_ONCE = {"cpu": 512}  # their taps fit a core's cache; a GPU is best given them all


class FoldedFusion(nn.Module):
    """This attends between picture and text with no projection of the picture.

    The library widens 20,000 positions fourfold, twice, and narrows them again. All three maps
    are linear, so they can act on the dozen tokens instead.
    """

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.original: Any = original

    def forward(
        self,
        vision: Tensor,
        text: Tensor,
        vision_attention_mask: Tensor,
        text_attention_mask: Tensor,
    ) -> tuple[Attended, Attended]:
        """Features are [B, N, C] and [B, T, C], and masks mark padding.

        The text's weights are [B × heads, T, N], as the library's are.
        """
        layer = self.original
        by_head = (layer.num_heads, layer.head_dim)
        keys = layer.text_proj(text).unflatten(2, by_head) * layer.scale
        folded_keys = torch.einsum(
            "bthd,hdc->bhtc", keys, layer.vision_proj.weight.unflatten(0, by_head)
        )
        offsets = torch.einsum("bthd,hd->bht", keys, layer.vision_proj.bias.view(by_head))
        logits = torch.einsum("bhtc,bnc->bhtn", folded_keys, vision) + offsets[..., None]

        to_text = logits.masked_fill(text_attention_mask[:, None, :, None], -torch.inf).softmax(2)
        folded_values = torch.einsum(
            "bthd,chd->bhtc",
            layer.values_text_proj(text).unflatten(2, by_head),
            layer.out_vision_proj.weight.unflatten(1, by_head),
        )
        vision_update = torch.einsum("bhtn,bhtc->bnc", to_text, folded_values)

        to_vision = logits.masked_fill(vision_attention_mask[:, None, None], -torch.inf).softmax(3)
        seen = torch.einsum(
            "bhtc,hdc->bthd",
            torch.einsum("bhtn,bnc->bhtc", to_vision, vision),
            layer.values_vision_proj.weight.unflatten(0, by_head),
        )
        # Weights sum to 1, so a bias passes through them unchanged.
        text_update = layer.out_text_proj(seen.flatten(2) + layer.values_vision_proj.bias)
        vision_update += layer.out_vision_proj.bias
        return (vision_update, to_text), (text_update, to_vision.flatten(0, 1))


class SummedSampling(nn.Module):
    """This computes deformable attention as one weighted sum, and never stores what it samples."""

    def forward(
        self,
        values: Tensor,
        _shapes: Tensor,
        grids: list[tuple[int, int]],
        _starts: Tensor,
        locations: Tensor,
        weights: Tensor,
        _step: int,
    ) -> Tensor:
        """Values [B, N, heads, D], the levels' `grids` end to end, give [B, Q, heads × D].

        Locations [B, Q, heads, levels, points, 2] are x and y as fractions of the picture, and
        weights are [B, Q, heads, levels, points].
        """
        batch, _, heads, depth = values.shape
        # A border of zeros, one cell before and two after, catches every tap outside the picture.
        levels = values.transpose(1, 2).split([height * width for height, width in grids], dim=2)
        bordered = [
            F.pad(level.unflatten(2, grid), (0, 0, 1, 2, 1, 2)).flatten(2, 3)
            for level, grid in zip(levels, grids, strict=True)
        ]
        table = torch.cat(bordered, dim=2).float().view(-1, depth)

        heights, widths = send(torch.tensor(grids), values.device).T[:, :, None]  # [levels, 1]
        sizes = ((heights + 3) * (widths + 3)).repeat(batch * heads, 1)
        starts = (sizes.cumsum(0) - sizes).view(batch, 1, heads, -1, 1)
        step = QUERIES_AT_ONCE.get(values.device.type, locations.shape[1])
        sums = []
        for where, weight in zip(locations.split(step, 1), weights.split(step, 1), strict=True):
            column, right = _cell_and_fraction(where[..., 0], widths)
            row, down = _cell_and_fraction(where[..., 1], heights)
            upper = starts + row * (widths + 3) + column
            lower, below = upper + widths + 3, weight * down
            above = weight - below
            taps = torch.stack([upper, upper + 1, lower, lower + 1], dim=3)
            shares = torch.stack(
                [above * (1 - right), above * right, below * (1 - right), below * right], dim=3
            )
            taps, shares = (bags.flatten(3).flatten(0, 2) for bags in (taps, shares))
            summed = F.embedding_bag(taps, table, mode="sum", per_sample_weights=shares)
            sums.append(summed.view(batch, -1, heads * depth))
        return torch.cat(sums, dim=1)


def _cell_and_fraction(location: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
    """Return the cell before each point on a bordered level's axis, and how far past it lies."""
    position = (location * cells + 0.5).clamp(min=0).minimum(cells + 1)
    return position.long(), position.frac()
