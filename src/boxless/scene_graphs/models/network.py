"""What every relation network shares: predicates for each pair and, with PALS, its affinity."""

from typing import NamedTuple

import pandas as pd
import torch
from torch import Tensor, nn

from boxless.core.devices import send
from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.gated_attention import Gate
from boxless.scene_graphs.models.pair_encoder import PairEncoder
from boxless.scene_graphs.settings import Blueprint
from boxless.tables import object_box_classes
from boxless.vocabulary import Vocabulary

LEAST_FREQUENCY = 1e-4  # what no label says stays possible


class RelationOutput(NamedTuple):
    predicate_logits: Tensor  # [N, predicates]
    affinity_logits: Tensor | None = None  # [N]; None unless the variant has PALS
    gate: Gate | None = None  # of the last layer that ran, with PAM


class ClassPrior(nn.Module):
    """This counts how often the labels give each predicate to each object class."""

    frequencies: Tensor  # [classes, predicates]

    def __init__(self, vocabulary: Vocabulary, weight: float) -> None:
        super().__init__()
        self.vocabulary, self.weight = vocabulary, weight
        shape = len(vocabulary.classes), len(vocabulary.predicates)
        self.register_buffer("frequencies", torch.ones(shape))

    def count(self, matched: pd.DataFrame) -> None:
        """Each class has one more pair, the mean of all, so that a rare class leans on the rest."""
        flags = torch.tensor(self.vocabulary.multi_hot(matched.predicates.tolist())).float()
        classes = torch.tensor(self.vocabulary.class_indices(object_box_classes(matched).tolist()))
        counts = flags.mean(0).expand_as(self.frequencies).index_add(0, classes, flags)
        pairs = classes.bincount(minlength=len(counts)) + 1
        self.frequencies.copy_(counts / pairs[:, None])

    def forward(self, probabilities: Tensor, object_classes: Tensor) -> Tensor:
        """Give the weighted geometric mean [N, predicates] of probabilities and frequencies."""
        usual = self.frequencies[send(object_classes, probabilities.device)]
        mean = probabilities ** (1 - self.weight) * usual.clamp(min=LEAST_FREQUENCY) ** self.weight
        for group, columns in self.vocabulary.group_columns:
            if group.exclusive:
                mean[:, columns] /= mean[:, columns].sum(1, keepdim=True)
        return mean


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
        """Give the live weights, under names that mean the same in a teacher and a student."""
        return self.state_dict()

    @torch.no_grad()
    def infer(self, batch: PairBatch) -> tuple[Tensor, Tensor | None]:
        """Give the final probabilities [N, predicates] and affinities [N], ready to rank."""
        probabilities, affinities = self.beliefs(batch)
        if self.prior is not None:
            probabilities = self.prior(probabilities, batch.classes[:, 1])
        return probabilities, affinities

    @torch.no_grad()
    def beliefs(self, batch: PairBatch) -> tuple[Tensor, Tensor | None]:
        """This is `infer` without the class prior, which a student would count twice."""
        if self.training:  # a teacher infers at every step, and `eval` visits every module
            self.eval()
        logits, affinity, _ = self(batch)
        groups = [
            logits[:, columns].softmax(1) if group.exclusive else logits[:, columns].sigmoid()
            for group, columns in self.vocabulary.group_columns
        ]
        return torch.cat(groups, dim=1), None if affinity is None else affinity.sigmoid()
