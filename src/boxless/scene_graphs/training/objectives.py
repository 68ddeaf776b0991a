"""What each stage of training minimises."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from boxless.core.devices import send
from boxless.core.precision import has_quick_bfloat16
from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.training.clips import PseudoLabels
from boxless.scene_graphs.training.losses import (
    affinity_loss,
    distillation_loss,
    label_loss,
    ranking_loss,
)
from boxless.scene_graphs.training.transitions import Transitions
from boxless.training.loop import Stepper


class Targets(NamedTuple):
    predicates: Tensor  # [N, predicates]; only the positives' rows count
    affinities: Tensor  # [N]
    transition_loss: Tensor | None  # D, which set the blend; None without a teacher


class Objective(nn.Module):
    """The model learns hard labels, or a teacher's beliefs blended with propagated labels."""

    def __init__(self, model: RelationNetwork, teacher: RelationNetwork | None) -> None:
        super().__init__()
        self.model = model
        self.teacher = None if teacher is None else teacher.requires_grad_(False)
        self.transitions = Transitions(model.vocabulary)

    def stepper(self, device: torch.device) -> Stepper:
        """Move to `device`, and give the stepper that trains there."""
        self.to(device).train()
        settings, parts = self.model.blueprint.recipe.training, (self.model, self.transitions)
        rates = (settings.learning_rate, settings.transition_learning_rate)
        groups = [(part.parameters(), rate) for part, rate in zip(parts, rates, strict=True)]
        trained = nn.ModuleList(parts)  # a checkpoint need not hold the teacher
        return Stepper(trained, groups, settings.weight_decay, settings.gradient_norm, self.model)

    def targets(self, batch: PairBatch, labels: PseudoLabels) -> Targets:
        positive, predicates, trust, propagated = (send(part, batch.device) for part in labels)
        affinities = positive.float()
        if self.teacher is None:
            return Targets(predicates, affinities, None)
        beliefs, believed_affinities = self.teacher.beliefs(batch)
        fused, transition_loss = self.transitions(batch, labels.positive, beliefs, predicates)
        if believed_affinities is not None:
            affinities = torch.lerp(believed_affinities, affinities, trust)
        predicates = torch.where(propagated[:, None], fused, predicates)
        return Targets(predicates, affinities, transition_loss)

    def forward(self, batch: PairBatch, labels: PseudoLabels) -> dict[str, Tensor]:
        """Give each loss by name, and their weighted sum as `total`."""
        precision, kind = self.model.blueprint.recipe.training.precision, batch.device.type
        is_quick = kind == "cuda" and has_quick_bfloat16(batch.device)
        lowered = precision == "bfloat16" or (precision == "auto" and is_quick)
        with torch.autocast(kind, torch.bfloat16, enabled=lowered):
            return self._losses(batch, labels)

    def _losses(self, batch: PairBatch, labels: PseudoLabels) -> dict[str, Tensor]:
        vocabulary, settings = self.model.vocabulary, self.model.blueprint.recipe.training
        # The teacher goes first, so that its memory is free again before the model's is taken.
        predicates, affinities, transition_loss = self.targets(batch, labels)
        logits, affinity_logits, gate = self.model(batch)
        matched = send(labels.positive.nonzero()[:, 0], batch.device)

        losses = {} if transition_loss is None else {"transition": transition_loss}
        relation_loss = label_loss if self.teacher is None else distillation_loss
        losses["relation"] = relation_loss(logits[matched], predicates[matched], vocabulary)
        if affinity_logits is not None:
            losses["affinity"] = affinity_loss(affinity_logits, affinities)
        if gate is not None:
            losses["ranking"] = ranking_loss(gate, affinities, settings.ranking_margin)

        weights = {"affinity": settings.affinity_weight, "ranking": settings.ranking_weight}
        weighted = [weights.get(name, 1.0) * loss for name, loss in losses.items()]
        return {"total": torch.stack(weighted).sum(), **losses}
