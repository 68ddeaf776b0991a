"""Dropout that is quick on a CPU too."""

from math import ceil

import torch
from torch import Tensor, nn

LEVELS = 2**16


class Dropout(nn.Dropout):
    """torch draws one number for each entry on a CPU. This cuts each draw into four."""

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.p and values.is_cpu):
            return super().forward(values)
        draws = torch.empty(ceil(values.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
        levels = draws.view(torch.int16)[: values.numel()].view(values.shape)
        dropped = int(self.p * LEVELS)
        kept = (levels >= dropped - LEVELS // 2).view(torch.uint8)
        return values * kept.to(values.dtype).mul_(LEVELS / (LEVELS - dropped))
