"""The paper's network: spatial layers within a frame, then a temporal stage."""

import re
from functools import partial

import torch
from torch import Tensor, nn

from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.dsgdetr import ClassSequenceStage
from boxless.scene_graphs.models.gated_attention import LayerStack, PairEmbeddings
from boxless.scene_graphs.models.network import RelationNetwork, RelationOutput
from boxless.scene_graphs.models.sequences import Sequences
from boxless.scene_graphs.models.sttran import WindowStage
from boxless.scene_graphs.settings import Blueprint
from boxless.vocabulary import Vocabulary


class PairTransformer(RelationNetwork):
    def __init__(
        self,
        blueprint: Blueprint,
        vocabulary: Vocabulary,
        stage: type[WindowStage | ClassSequenceStage],
    ) -> None:
        super().__init__(blueprint, vocabulary)
        recipe, settings = blueprint.recipe, blueprint.recipe.model
        width, narrow = settings.width, settings.affinity_width
        layers = partial(LayerStack.fresh, settings=settings, pals=recipe.pals, pam=recipe.pam)

        self.spatial, self.temporal = layers(settings.spatial_layers), None
        if settings.temporal_layers and blueprint.single_frames and stage.needs_several_frames:
            self.spatial.extend(layers(settings.temporal_layers))
        elif settings.temporal_layers:
            self.temporal = stage(settings, layers(settings.temporal_layers))
        self.predicate_head = nn.Linear(width, len(vocabulary.predicates))
        if self.has_affinity:
            self.first_affinity = nn.Sequential(
                nn.Linear(width, narrow),
                nn.LayerNorm(narrow),
                nn.GELU(),
                nn.Linear(narrow, narrow),
                nn.LayerNorm(narrow),
            )
            self.affinity_head = nn.Linear(narrow, 1)

    def portable_weights(self) -> dict[str, Tensor]:
        """A teacher's later spatial layers stand where a student has temporal ones."""

        def in_depth(layer: re.Match[str]) -> str:
            return f"spatial.{len(self.spatial) + int(layer[1])}"

        weights = self.state_dict().items()
        return {re.sub(r"^temporal\.layers\.(\d+)", in_depth, name): w for name, w in weights}

    def forward(self, batch: PairBatch) -> RelationOutput:
        relation = self.encoder(batch)
        affinity = self.first_affinity(relation) if self.has_affinity else None
        frames = Sequences(torch.arange(len(batch)), batch.frame, batch.device)
        pairs, gate = self.spatial(PairEmbeddings(relation, affinity), frames)
        if self.temporal is not None:
            pairs, temporal_gate = self.temporal(pairs, batch)
            gate = temporal_gate or gate
        if pairs.affinity is not None:
            affinity = self.affinity_head(pairs.affinity)[:, 0].float()
        return RelationOutput(self.predicate_head(pairs.relation).float(), affinity, gate)
