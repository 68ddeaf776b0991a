"""A loss: the affinities of a frame's pairs should add up to as much as their targets do."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import NonNegativeFloat

from boxless import Loss

if TYPE_CHECKING:
    from torch import Tensor

    from boxless import TrainingStep


class Count(Loss, name="count"):
    slack: NonNegativeFloat = 0.1  # a sum may be out by this much at no cost

    def value(self, step: TrainingStep) -> Tensor | None:
        if step.output.affinity_logits is None:  # the variant learns no affinity
            return None
        excess = step.output.affinity_logits.float().sigmoid() - step.targets.affinities
        frames = step.batch.frame
        sums = excess.new_zeros(int(frames[-1]) + 1).index_add(0, frames.to(excess.device), excess)
        return (sums.abs() - self.slack).relu().mean()
