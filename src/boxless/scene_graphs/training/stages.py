"""The stages of training: a teacher, then its student; or one model on true labels."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import torch

from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.labels.propagation import labelled_training_pairs
from boxless.scene_graphs.models.class_embeddings import fitted_to_width
from boxless.scene_graphs.models.relation_model import Blueprint, RelationModel
from boxless.scene_graphs.settings import Recipe
from boxless.scene_graphs.training.clips import TrainingClips
from boxless.scene_graphs.training.objectives import Objective
from boxless.training.loop import LOSS_COLUMNS, fit
from boxless.vision.cache import ProposalCache

logger = logging.getLogger(__name__)

STUDENT_SEED_OFFSET = 2**31  # torch reads only the low 32 bits of a seed on a CPU


class Trained(NamedTuple):
    model: RelationModel
    losses: pd.DataFrame


@dataclass(frozen=True)
class Trainer:
    recipe: Recipe
    cache: ProposalCache
    vocabulary: Vocabulary
    class_embeddings: pd.DataFrame | None  # None starts the class tables at random
    device: torch.device
    progress: Path | None = None  # a folder for checkpoints

    def teacher(self, partition: pd.DataFrame) -> Trained:
        """Stage 1, on the labelled frames one by one."""
        return self._train(labelled_training_pairs(partition), None, single_frames=True)

    def student(self, training_pairs: pd.DataFrame, teacher: RelationModel) -> Trained:
        """Stage 2, from fresh weights, on whole clips."""
        if not training_pairs.offset.any():
            logger.info("No label was propagated, so the teacher is the final model.")
            return Trained(teacher, pd.DataFrame(columns=LOSS_COLUMNS))
        return self._train(training_pairs, teacher, single_frames=False)

    def supervised(self, training_pairs: pd.DataFrame) -> Trained:
        """One stage on whole clips, with labels on every frame."""
        stills = not (training_pairs.groupby("video").frame.nunique() > 1).any()
        return self._train(training_pairs, None, single_frames=stills)

    def _train(
        self, pairs: pd.DataFrame, teacher: RelationModel | None, *, single_frames: bool
    ) -> Trained:
        recipe, cache = self.recipe, self.cache
        negatives = recipe.training.negatives_per_frame if recipe.pals else 0
        clips = TrainingClips(
            pairs,
            cache,
            self.vocabulary,
            negatives_per_frame=negatives,
            single_frames=single_frames,
        )
        blueprint = Blueprint(
            recipe=recipe,
            feature_width=cache.feature_width,
            union_channels=cache.union_shape[0] if cache.union_shape else 0,
            single_frames=single_frames,
        )
        # With its teacher's seed, a student would start from the weights that its teacher did.
        seed = recipe.seed if teacher is None else recipe.seed + STUDENT_SEED_OFFSET
        torch.manual_seed(seed)
        model = RelationModel(blueprint, self.vocabulary)
        if self.class_embeddings is not None:
            vectors = fitted_to_width(self.class_embeddings, recipe.model.class_width)
            model.encoder.start_from(torch.tensor(vectors))
        return Trained(
            model, fit(Objective(model, teacher), clips, seed, self.device, self.progress)
        )
