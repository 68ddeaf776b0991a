"""Confidences that mean something: the chance that a box is the one that a label would take."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from boxless.localization.patches.heads import minimise

USUAL = (1.0, 2.0)  # the slope and the shift, which few pictures leave almost as they are
PULL = 2.0  # towards them, in units of one picture's loss
LEAST_SLOPE = 0.1  # so that the order of boxes never changes


class Calibration(nn.Module):
    """Platt scaling of a confidence's logarithm."""

    def __init__(self) -> None:
        super().__init__()
        self.line = nn.Parameter(torch.tensor(USUAL))

    def forward(self, confidences: Tensor) -> Tensor:
        return self._logits(confidences).sigmoid().detach()

    def fit(self, confidences: Tensor, chosen: Tensor) -> None:
        """To boxes' confidences [N], and whether each is the best of a labelled class [N]."""

        def loss() -> Tensor:
            logits = self._logits(confidences)
            faults = F.binary_cross_entropy_with_logits(logits, chosen.float(), reduction="sum")
            return faults + PULL * (self.line.cpu() - torch.tensor(USUAL)).square().sum()

        minimise(self, loss, iterations=30)

    def _logits(self, confidences: Tensor) -> Tensor:
        slope, shift = self.line.cpu()
        return slope.clamp(min=LEAST_SLOPE) * confidences.clamp(min=1e-9).log() + shift
