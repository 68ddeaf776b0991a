"""What every relation network shares: predicates for each pair and, with PALS, its affinity."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.class_prior import ClassPrior
from boxless.scene_graphs.models.gated_attention import Gate
from boxless.scene_graphs.models.pair_encoder import PairEncoder
from boxless.scene_graphs.settings import Blueprint
from boxless.vocabulary import Vocabulary


class RelationOutput(NamedTuple):
    predicate_logits: Tensor  # [N, predicates]
    affinity_logits: Tensor | None = None  # [N]; None unless the variant has PALS
    gate: Gate | None = None  # of the last layer that ran, with PAM


class RelationNetwork(nn.Module):
    """`encoder` makes a vector [N, width] of each pair of a batch. A subclass does the rest."""

    def __init__(self, blueprint: Blueprint, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.blueprint, self.vocabulary = blueprint, vocabulary
        settings, self.has_affinity = blueprint.recipe.model, blueprint.recipe.pals
        self.width = settings.width
        self.encoder = PairEncoder(
            settings, len(vocabulary.classes), blueprint.feature_width, blueprint.union_channels
        )
        self.prior = ClassPrior(vocabulary, settings.class_prior) if settings.class_prior else None

    def forward(self, batch: PairBatch) -> RelationOutput:
        raise NotImplementedError

    def portable_weights(self) -> dict[str, Tensor]:
        """The live weights, under names that mean the same in a teacher and in a student."""
        return self.state_dict()

    @torch.no_grad()
    def infer(self, batch: PairBatch) -> tuple[Tensor, Tensor | None]:
        """Final probabilities [N, predicates] and affinities [N]: apply nothing more to them."""
        probabilities, affinities = self.beliefs(batch)
        if self.prior is not None:
            probabilities = self.prior(probabilities, batch.classes[:, 1])
        return probabilities, affinities

    @torch.no_grad()
    def beliefs(self, batch: PairBatch) -> tuple[Tensor, Tensor | None]:
        """The same before the class prior, which a student would otherwise count twice."""
        if self.training:  # a teacher infers at every step, and `eval` visits every module
            self.eval()
        logits, affinity, _ = self(batch)
        groups = [
            logits[:, columns].softmax(1) if group.exclusive else logits[:, columns].sigmoid()
            for group, columns in self.vocabulary.group_columns
        ]
        return torch.cat(groups, dim=1), None if affinity is None else affinity.sigmoid()
