"""What each stage of training minimises."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from boxless.core.devices import send
from boxless.core.errors import BoxlessError
from boxless.core.precision import has_quick_bfloat16
from boxless.scene_graphs.loss import Loss
from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.training.clips import PseudoLabels
from boxless.scene_graphs.training.losses import Targets, TrainingStep, built_in_losses
from boxless.scene_graphs.training.transitions import Transitions
from boxless.training.loop import Stepper


class Objective(nn.Module):
    """The model learns hard labels, or a teacher's beliefs blended with propagated labels."""

    def __init__(self, model: RelationNetwork, teacher: RelationNetwork | None) -> None:
        super().__init__()
        self.model = model
        self.teacher = None if teacher is None else teacher.requires_grad_(False)
        self.transitions = Transitions(model.vocabulary)
        settings = model.blueprint.recipe.training
        self.built_in, self.added = built_in_losses(settings), settings.losses

    def stepper(self, device: torch.device) -> Stepper:
        """Move to `device`, and give the stepper that trains there."""
        self.to(device).train()
        settings, parts = self.model.blueprint.recipe.training, (self.model, self.transitions)
        rates = (settings.learning_rate, settings.transition_learning_rate)
        groups = [(part.parameters(), rate) for part, rate in zip(parts, rates, strict=True)]
        trained = nn.ModuleList(parts)  # a checkpoint need not hold the teacher
        return Stepper(trained, groups, settings.weight_decay, settings.gradient_norm, self.model)

    def targets(self, batch: PairBatch, labels: PseudoLabels) -> Targets:
        sent = (send(part, batch.device) for part in labels)
        positive, predicates, trust, propagated, rejected = sent
        matched, denied = (
            send(flags.nonzero()[:, 0], batch.device)
            for flags in (labels.positive, labels.rejected.any(1) & ~labels.positive)
        )
        affinities, known = positive.float(), propagated | (trust > 0)
        if self.teacher is None:
            return Targets(matched, predicates, affinities, None, denied, rejected, known)
        beliefs, believed_affinities = self.teacher.beliefs(batch)
        fused, transition_loss = self.transitions(batch, labels.positive, beliefs, predicates)
        if believed_affinities is not None:
            affinities = torch.lerp(believed_affinities, affinities, trust)
        predicates = torch.where(propagated[:, None], fused, predicates) * ~rejected
        return Targets(matched, predicates, affinities, transition_loss, denied, rejected, known)

    def forward(self, batch: PairBatch, labels: PseudoLabels) -> dict[str, Tensor]:
        """Give each loss by name, and their weighted sum as `total`."""
        precision, kind = self.model.blueprint.recipe.training.precision, batch.device.type
        is_quick = kind == "cuda" and has_quick_bfloat16(batch.device)
        lowered = precision == "bfloat16" or (precision == "auto" and is_quick)
        with torch.autocast(kind, torch.bfloat16, enabled=lowered):
            return self._losses(batch, labels)

    def _losses(self, batch: PairBatch, labels: PseudoLabels) -> dict[str, Tensor]:
        # The teacher goes first, so that its memory is free again before the model's is taken.
        targets = self.targets(batch, labels)
        step = TrainingStep(batch, self.model(batch), targets, self.model.vocabulary)
        values = _values(self.built_in, step)
        total = torch.stack([self.built_in[name].weight * values[name] for name in values]).sum()

        # An added loss acts through its gradient alone. So its random numbers are borrowed, and
        # at weight 0 it is only measured: AdamW decays whatever has a gradient, even one of 0.
        with torch.random.fork_rng([batch.device] if batch.device.type == "cuda" else []):
            for name, value in _values(self.added, step).items():
                values[name], weight = value, self.added[name].weight
                total = total + weight * value if weight else total
        return {"total": total, **values}


def _values(losses: Mapping[str, Loss], step: TrainingStep) -> dict[str, Tensor]:
    """Give the value of each loss that applies."""
    values = {name: loss.value(step) for name, loss in losses.items()}
    for name, value in values.items():
        if value is not None and not (isinstance(value, Tensor) and value.ndim == 0):
            found = f"the shape {list(value.shape)}" if isinstance(value, Tensor) else repr(value)
            raise BoxlessError(
                f"The loss '{name}' gave {found}. Return a tensor of one number, as `mean()` "
                "does, or None."
            )
    return {name: value for name, value in values.items() if value is not None}
