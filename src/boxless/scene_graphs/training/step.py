"""One step of AdamW."""

import torch
from torch import Tensor

from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.training.clips import PseudoLabels
from boxless.scene_graphs.training.objectives import Objective


class Stepper:
    def __init__(self, objective: Objective, device: torch.device) -> None:
        self.objective, self.device = objective.to(device).train(), device
        self.settings = settings = objective.model.blueprint.recipe.training
        self.rates = (settings.learning_rate, settings.transition_learning_rate)
        parts = (objective.model, objective.transitions)
        self.optimizer = torch.optim.AdamW(
            [{"params": part.parameters()} for part in parts],
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self.bfloat16 = settings.precision == "bfloat16" or (
            settings.precision == "auto"
            and device.type == "cuda"
            and torch.cuda.is_bf16_supported(including_emulation=False)
        )

    def __call__(
        self, batch: PairBatch, labels: PseudoLabels, rate_factor: float = 1
    ) -> dict[str, Tensor]:
        """Learn from one batch, and return its losses."""
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = rate * rate_factor
        self.optimizer.zero_grad()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            losses = self.objective(batch, labels)
        losses["total"].backward()
        torch.nn.utils.clip_grad_norm_(
            self.objective.model.parameters(), self.settings.gradient_norm
        )
        self.optimizer.step()
        return {name: loss.detach() for name, loss in losses.items()}
