"""The stages of training: a teacher, then its student; or one model on true labels."""

import logging
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch.optim.swa_utils import update_bn

from boxless.core.devices import seed_device
from boxless.core.errors import some_of
from boxless.detection.cache import ProposalCache
from boxless.metrics.ranking import has_affinity
from boxless.metrics.recall import evaluate
from boxless.scene_graphs.labels.propagation import labelled_training_pairs
from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.class_embeddings import fitted_to_width
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.models.prediction import predict_test_split
from boxless.scene_graphs.settings import Blueprint, Recipe
from boxless.scene_graphs.training.clips import PseudoLabels, TrainingClips
from boxless.scene_graphs.training.fine_tuning import start_from
from boxless.scene_graphs.training.objectives import Objective
from boxless.tables import FRAME_KEY
from boxless.training.loop import Losses, fit
from boxless.training.schedule import Schedule
from boxless.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

LOSS_COLUMNS = ["epoch", "step", "total", "relation", "affinity", "ranking", "transition"]
# At the published momentum of 0.01, a batch norm's statistics keep 1% of their start this long.
STEPS_TO_SETTLE_NORMS = 460
FEW_FRAMES, FEW_OF_A_PREDICATE = 30, 3
STUDENT_SEED_OFFSET = 2**31  # torch reads only the low 32 bits of a seed on a CPU
HOLDOUT_FIGURES = {f"holdout_{rule}_r{k}": (rule, k) for rule in ("with", "no") for k in (10, 50)}


class Trained(NamedTuple):
    model: RelationNetwork
    losses: pd.DataFrame


@dataclass(frozen=True)
class Holdout:
    """Recall on these videos is shown while a model trains, and decides nothing."""

    frames: pd.DataFrame  # FRAMES, whose test split is the holdout
    truth: pd.DataFrame

    def recall(
        self, model: RelationNetwork, cache: ProposalCache, device: torch.device
    ) -> dict[str, float]:
        """Give HOLDOUT_FIGURES in percent, with affinity where the model has it."""
        predictions = predict_test_split(model, cache, self.frames, device)
        table = evaluate(predictions, self.truth, model.vocabulary).recall
        table = table[table["affinity"] == has_affinity(predictions)]
        recalls = table.set_index(["constraint", "k"])["recall"].to_dict()
        return {name: recalls[protocol] for name, protocol in HOLDOUT_FIGURES.items()}


@dataclass(frozen=True)
class Trainer:
    recipe: Recipe
    cache: ProposalCache
    vocabulary: Vocabulary
    class_embeddings: pd.DataFrame | None  # None starts the class tables at random
    device: torch.device
    progress: Path | None = None  # a folder for checkpoints
    start: RelationNetwork | None = None  # the model of `training.init`
    holdout: Holdout | None = None

    def teacher(self, partition: pd.DataFrame) -> Trained:
        """The teacher learns from the labelled frames one by one."""
        pairs = labelled_training_pairs(partition)
        _warn_if_few(pairs)
        return self._train(pairs, None, single_frames=True)

    def student(self, training_pairs: pd.DataFrame, teacher: RelationNetwork) -> Trained:
        """The student learns from clips. It does not start from its teacher's weights."""
        if not training_pairs.offset.any():
            logger.info("No label was propagated, so the teacher is the final model.")
            return Trained(teacher, pd.DataFrame(columns=LOSS_COLUMNS))
        return self._train(training_pairs, teacher, single_frames=False)

    def supervised(self, training_pairs: pd.DataFrame) -> Trained:
        """One model learns from clips, with labels on every frame."""
        _warn_if_few(training_pairs)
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
            clips_per_step=recipe.training.clips_per_step,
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
        if self.start is not None:
            start_from(model, self.start)
        if model.prior is not None:
            model.prior.count(clips.matched)
        return Trained(model, self._fit(Objective(model, teacher), clips, seed))

    def _fit(self, objective: Objective, clips: TrainingClips, seed: int) -> pd.DataFrame:
        settings, device = self.recipe.training, self.device
        schedule = Schedule(
            len(clips), settings.clips_per_step, settings.epochs, settings.schedule, seed
        ).lasting(settings.least_steps)
        if schedule.epochs > settings.epochs:
            logger.info("Running %d epochs, to reach training.least_steps.", schedule.epochs)

        def batch(step: int) -> tuple[PairBatch, PseudoLabels]:
            return clips.batch(schedule.chosen(step), device, schedule.seed(step))

        def advice(step: int) -> str:
            videos = ", ".join(dict.fromkeys(clips.videos(schedule.chosen(step))))
            return f"Lower training.learning_rate, or check the features of {videos}."

        def settled(model: RelationNetwork, steps: int) -> RelationNetwork:
            if steps < STEPS_TO_SETTLE_NORMS:
                update_bn(map(batch, range(schedule.steps_per_epoch)), model.encoder)
            return model

        def judge(steps: int) -> dict[str, float]:
            """Score a copy with borrowed random numbers, so that training is not affected."""
            assert self.holdout is not None
            with torch.random.fork_rng([device] if device.type == "cuda" else []):
                model = settled(deepcopy(objective.model).eval(), steps)
            return self.holdout.recall(model, self.cache, device)

        with ThreadPoolExecutor(1) as loader:
            ahead: dict[int, Any] = {}

            def losses_at(step: int) -> Losses:
                seed_device(schedule.seed(step), device)
                if device.type != "cpu":  # a CPU has no core to spare
                    ahead[step + 1] = loader.submit(batch, step + 1)
                return objective(*(ahead.pop(step).result() if step in ahead else batch(step)))

            stepper, judging = objective.stepper(device), judge if self.holdout else None
            losses = fit(stepper, schedule, losses_at, advice, self.progress, judge=judging)
        settled(objective.model, schedule.steps)
        return losses.reindex(columns=[*LOSS_COLUMNS, *(HOLDOUT_FIGURES if self.holdout else ())])


def _warn_if_few(pairs: pd.DataFrame) -> None:
    """Frames are counted, since matching by class gives one label many pairs."""
    matched = pairs.loc[pairs.positive, [*FRAME_KEY, "predicates"]].explode("predicates")
    frames = len(matched.drop_duplicates(FRAME_KEY))
    counts = matched.drop_duplicates()["predicates"].value_counts()
    rare = sorted(counts.index[counts < FEW_OF_A_PREDICATE])
    if 0 < frames < FEW_FRAMES:
        logger.warning(
            "Only %d frames have a matched label, too few for a model that holds on new videos. "
            "It takes %d: win back any labels that took no pair, add more, "
            "or start from a trained model with training.init.",
            frames,
            FEW_FRAMES,
        )
    elif rare:
        logger.warning(
            "These predicates are matched on fewer than %d frames, too few to learn them: %s.",
            FEW_OF_A_PREDICATE,
            some_of(rare),
        )
