"""What a loss sees, and the paper's: predicates (L_rel), affinity (L_PA) and ranking (L_PAM)."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from pydantic import NonNegativeFloat
from torch import Tensor
from torch.nn import functional as F

from boxless.scene_graphs.loss import Loss
from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.gated_attention import Gate
from boxless.scene_graphs.models.network import RelationOutput
from boxless.scene_graphs.settings import TrainingSettings
from boxless.vocabulary import Vocabulary

TRIPLETS_PER_ANCHOR = 64
CERTAIN_NO = -30.0  # a logit that costs nothing against a target of 0


class Targets(NamedTuple):
    """These are what the N pairs of a batch should give. All are on the model's device."""

    matched: Tensor  # [P] rows of the pairs that have a label
    predicates: Tensor  # [N, predicates] from 0 to 1; only the matched rows count
    affinities: Tensor  # [N] from 0 to 1
    transition_loss: Tensor | None  # D, which set the blend; None without a teacher
    denied: Tensor  # [R] rows of the other pairs that have a `rejected` predicate
    rejected: Tensor  # [N, predicates] flags: the predicate is known not to hold
    has_affinity: Tensor  # [N] flags; a rejection alone does not say that a pair is unrelated

    @property
    def are_soft(self) -> bool:
        """A student's targets blend in its teacher's beliefs. All others are 0 or 1."""
        return self.transition_loss is not None


@dataclass(frozen=True)
class TrainingStep:
    """A loss sees a batch, the network's output for it, and its targets."""

    batch: PairBatch
    output: RelationOutput
    targets: Targets
    vocabulary: Vocabulary


class TransitionLoss(Loss, name="transition"):
    def value(self, step: TrainingStep) -> Tensor | None:
        return step.targets.transition_loss


class RelationLoss(Loss, name="relation"):
    def value(self, step: TrainingStep) -> Tensor:
        logits, targets = step.output.predicate_logits, step.targets
        loss = distillation_loss if targets.are_soft else label_loss
        # Of a pair with only a rejection, the other predicates are not known.
        denied = logits[targets.denied].masked_fill(~targets.rejected[targets.denied], CERTAIN_NO)
        wanted = torch.cat([targets.predicates[targets.matched], torch.zeros_like(denied)])
        return loss(torch.cat([logits[targets.matched], denied]), wanted, step.vocabulary)


class AffinityLoss(Loss, name="affinity"):
    def value(self, step: TrainingStep) -> Tensor | None:
        if (logits := step.output.affinity_logits) is None:
            return None
        return affinity_loss(logits, step.targets.affinities, step.targets.has_affinity)


class RankingLoss(Loss, name="ranking"):
    margin: NonNegativeFloat

    def value(self, step: TrainingStep) -> Tensor | None:
        if (gate := step.output.gate) is None:
            return None
        return ranking_loss(gate, step.targets.affinities, self.margin, step.targets.has_affinity)


def built_in_losses(settings: TrainingSettings) -> dict[str, Loss]:
    entries = {
        "transition": {},
        "relation": {"weight": settings.relation_weight},
        "affinity": {"weight": settings.affinity_weight},
        "ranking": {"weight": settings.ranking_weight, "margin": settings.ranking_margin},
    }
    return {name: Loss.of({"backend": name, **entry}) for name, entry in entries.items()}


def label_loss(logits: Tensor, labels: Tensor, vocabulary: Vocabulary) -> Tensor:
    """L_rel on hard labels [N, predicates] is cross-entropy, or BCE averaged over a group."""
    return torch.stack(
        [
            F.cross_entropy(logits[:, columns], as_distribution(labels[:, columns]))
            if group.exclusive
            else F.binary_cross_entropy_with_logits(logits[:, columns], labels[:, columns])
            for group, columns in vocabulary.group_columns
        ]
    ).sum()


def distillation_loss(logits: Tensor, targets: Tensor, vocabulary: Vocabulary) -> Tensor:
    """L_rel on soft targets [N, predicates] is KL(target ‖ student), summed over a group."""
    total = logits.new_zeros(())
    for group, columns in vocabulary.group_columns:
        scores, target = logits[:, columns], targets[:, columns]
        if group.exclusive:
            total = total + F.kl_div(
                scores.log_softmax(1), as_distribution(target), reduction="sum"
            )
        else:
            total = total + F.kl_div(F.logsigmoid(scores), target, reduction="sum")
            total = total + F.kl_div(F.logsigmoid(-scores), 1 - target, reduction="sum")
    return total / len(logits)


def as_distribution(labels: Tensor) -> Tensor:
    """Make rows [N, K] sum to 1. A pair that two labels took may have two of a group, or none."""
    return labels / labels.sum(1, keepdim=True).clamp(min=1)


def affinity_loss(logits: Tensor, targets: Tensor, known: Tensor | bool = True) -> Tensor:
    """L_PA is BCE in which targets [N] above and below ½ weigh the same, or 0 without both."""
    sides = torch.stack([targets >= 0.5, targets < 0.5]) & known
    errors = F.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    means = (sides * errors).sum(1) / sides.sum(1).clamp(min=1)
    return means.mean() * sides.any(1).all()


def ranking_loss(gate: Gate, targets: Tensor, margin: float, known: Tensor | bool = True) -> Tensor:
    """L_PAM: for a positive anchor a, G(a, b⁺) should pass G(a, b⁻) within each sequence.

    The margin shrinks as the affinity `targets` [N] of b⁺ and b⁻ near one half.
    """
    sequences = gate.sequences
    certainties = sequences.pad(2 * targets[sequences.pairs] - 1)  # [S, L] in [-1, 1]
    total = anchor_count = targets.new_zeros(())
    sides = sequences.pad((torch.stack([targets >= 0.5, targets < 0.5]) & known).T[sequences.pairs])
    buckets = zip(gate.logits, certainties, sides, sequences.present, strict=True)
    for cells, certainty, side, present in buckets:
        positive, negative = (side & present[..., None]).unbind(2)
        better, worse = _draw(positive), _draw(negative)
        margins = margin * certainty.gather(1, better) * -certainty.gather(1, worse)
        above, below = (cells.take_along_dim(b[:, None], dim=2).float() for b in (better, worse))
        anchors = positive & negative.any(1, keepdim=True)
        total = total + (F.relu(margins[:, None] - above + below).mean(2) * anchors).sum()
        anchor_count = anchor_count + anchors.sum()
    return total / anchor_count.clamp(min=1)


def _draw(allowed: Tensor) -> Tensor:
    """Draw positions [S, K] among the `allowed` [S, L], or any in a row that allows none."""
    weights = allowed | ~allowed.any(1, keepdim=True)
    return torch.multinomial(weights.float(), TRIPLETS_PER_ANCHOR, replacement=True)
