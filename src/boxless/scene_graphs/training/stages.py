"""The stages of training: a teacher, then its student; or one model on true labels."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch.optim.swa_utils import update_bn

from boxless.core.devices import seed_device
from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.labels.propagation import labelled_training_pairs
from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.class_embeddings import fitted_to_width
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.settings import Blueprint, Recipe
from boxless.scene_graphs.training.clips import PseudoLabels, TrainingClips
from boxless.scene_graphs.training.objectives import Objective
from boxless.training.loop import Losses, fit
from boxless.training.schedule import Schedule
from boxless.vision.cache import ProposalCache

logger = logging.getLogger(__name__)

LOSS_COLUMNS = ["epoch", "step", "total", "relation", "affinity", "ranking", "transition"]
# At the published momentum of 0.01, a batch norm's statistics keep 1% of their start this long.
STEPS_TO_SETTLE_NORMS = 460
STUDENT_SEED_OFFSET = 2**31  # torch reads only the low 32 bits of a seed on a CPU


class Trained(NamedTuple):
    model: RelationNetwork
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

    def student(self, training_pairs: pd.DataFrame, teacher: RelationNetwork) -> Trained:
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
        self, pairs: pd.DataFrame, teacher: RelationNetwork | None, *, single_frames: bool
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
        model = blueprint.network(self.vocabulary)
        if self.class_embeddings is not None:
            vectors = fitted_to_width(self.class_embeddings, recipe.model.class_width)
            model.encoder.start_from(torch.tensor(vectors))
        return Trained(model, self._fit(Objective(model, teacher), clips, seed))

    def _fit(self, objective: Objective, clips: TrainingClips, seed: int) -> pd.DataFrame:
        settings, device = self.recipe.training, self.device
        schedule = Schedule(
            len(clips), settings.clips_per_step, settings.epochs, settings.schedule, seed
        )

        def batch(step: int) -> tuple[PairBatch, PseudoLabels]:
            return clips.batch(schedule.chosen(step), device, schedule.seed(step))

        def advice(step: int) -> str:
            videos = ", ".join(clips.videos(schedule.chosen(step)))
            return f"Lower training.learning_rate, or check the features of {videos}."

        with ThreadPoolExecutor(1) as loader:
            ahead: dict[int, Any] = {}

            def losses_at(step: int) -> Losses:
                seed_device(schedule.seed(step), device)
                if device.type != "cpu":  # a CPU has no core to spare
                    ahead[step + 1] = loader.submit(batch, step + 1)
                return objective(*(ahead.pop(step).result() if step in ahead else batch(step)))

            losses = fit(objective.stepper(device), schedule, losses_at, advice, self.progress)
        if schedule.steps < STEPS_TO_SETTLE_NORMS:
            update_bn(map(batch, range(schedule.steps_per_epoch)), objective.model.encoder)
        return losses.reindex(columns=LOSS_COLUMNS)
