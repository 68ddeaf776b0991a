"""A relation model: a perceptron that judges each pair alone."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import PositiveInt

from boxless import Blueprint, RelationModel, Vocabulary

if TYPE_CHECKING:
    from boxless import PairBatch, RelationNetwork


class Mlp(RelationModel, name="mlp"):
    hidden: PositiveInt = 128

    def network(self, blueprint: Blueprint, vocabulary: Vocabulary) -> RelationNetwork:
        # Every job imports this file, so torch is left until a network is wanted.
        from torch import nn

        from boxless import RelationNetwork, RelationOutput

        class Network(RelationNetwork):
            def __init__(self, hidden: int) -> None:
                super().__init__(blueprint, vocabulary)
                self.body = nn.Sequential(nn.Linear(self.width, hidden), nn.ReLU())
                self.predicates = nn.Linear(hidden, len(vocabulary.predicates))
                self.affinity = nn.Linear(hidden, 1) if self.has_affinity else None

            def forward(self, batch: PairBatch) -> RelationOutput:
                pairs = self.body(self.encoder(batch))
                affinity = self.affinity(pairs)[:, 0] if self.affinity else None
                return RelationOutput(self.predicates(pairs), affinity)

        return Network(self.hidden)
