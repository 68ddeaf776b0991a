"""The relation model: predicates for every pair and, with PALS, its affinity."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from boxless.core.settings import Section
from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.dsgdetr import ClassSequenceStage
from boxless.scene_graphs.models.gated_attention import Gate, LayerStack, PairEmbeddings
from boxless.scene_graphs.models.pair_encoder import PairEncoder
from boxless.scene_graphs.models.sequences import Sequences
from boxless.scene_graphs.models.sttran import Format1WindowStage, WindowStage
from boxless.scene_graphs.settings import Recipe

BACKBONES: dict[str, type[WindowStage | ClassSequenceStage]] = {
    "sttran": WindowStage,
    "dsgdetr": ClassSequenceStage,
}


class Blueprint(Section):
    """With a vocabulary, all that is needed to build a model."""

    recipe: Recipe
    feature_width: int
    union_channels: int  # 0 without union features
    single_frames: bool  # it learns from one frame at a time, as a teacher does
    trained_as_format_1: bool = False


class Output(NamedTuple):
    predicate_logits: Tensor  # [N, predicates]
    affinity_logits: Tensor | None  # [N]
    gate: Gate | None  # of the last layer that ran


class RelationModel(nn.Module):
    def __init__(self, blueprint: Blueprint, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.blueprint, self.vocabulary = blueprint, vocabulary
        recipe, settings = blueprint.recipe, blueprint.recipe.model
        width, narrow = settings.width, settings.affinity_width

        def layers(depth: int) -> LayerStack:
            return LayerStack.fresh(depth, settings, pals=recipe.pals, pam=recipe.pam)

        stage = BACKBONES[recipe.backbone]
        if blueprint.trained_as_format_1 and stage is WindowStage:
            stage = Format1WindowStage

        self.encoder = PairEncoder(
            settings, len(vocabulary.classes), blueprint.feature_width, blueprint.union_channels
        )
        self.spatial, self.temporal = layers(settings.spatial_layers), None
        if settings.temporal_layers and blueprint.single_frames and stage.needs_several_frames:
            self.spatial.extend(layers(settings.temporal_layers))
        elif settings.temporal_layers:
            self.temporal = stage(settings, layers(settings.temporal_layers))
        self.predicate_head = nn.Linear(width, len(vocabulary.predicates))
        if recipe.pals:
            self.first_affinity = nn.Sequential(
                nn.Linear(width, narrow),
                nn.LayerNorm(narrow),
                nn.GELU(),
                nn.Linear(narrow, narrow),
                nn.LayerNorm(narrow),
            )
            self.affinity_head = nn.Linear(narrow, 1)

    def forward(self, batch: PairBatch) -> Output:
        relation = self.encoder(batch)
        affinity = self.first_affinity(relation) if self.blueprint.recipe.pals else None
        frames = Sequences(torch.arange(len(batch)), batch.frame, batch.device)
        pairs, gate = self.spatial(PairEmbeddings(relation, affinity), frames)
        if self.temporal is not None:
            pairs, temporal_gate = self.temporal(pairs, batch)
            gate = temporal_gate or gate
        if pairs.affinity is not None:
            affinity = self.affinity_head(pairs.affinity)[:, 0].float()
        return Output(self.predicate_head(pairs.relation).float(), affinity, gate)

    @torch.no_grad()
    def infer(self, batch: PairBatch) -> tuple[Tensor, Tensor | None]:
        """Final probabilities [N, predicates] and affinities [N]: apply nothing more to them."""
        logits, affinity, _ = self.eval()(batch)
        groups = [
            logits[:, columns].softmax(1) if group.exclusive else logits[:, columns].sigmoid()
            for group, columns in self.vocabulary.group_columns
        ]
        return torch.cat(groups, dim=1), None if affinity is None else affinity.sigmoid()
