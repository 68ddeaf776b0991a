"""The stages of training: a teacher, then its student; or one model on true labels."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch.optim.swa_utils import update_bn

from boxless.core.devices import seed_device
from boxless.core.errors import some_of
from boxless.core.progress import tracked
from boxless.detection.cache import ProposalCache
from boxless.metrics.ranking import has_affinity
from boxless.metrics.recall import evaluate
from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.models.class_embeddings import fitted_to_width
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.models.prediction import predict_test_split
from boxless.scene_graphs.settings import Blueprint, Recipe
from boxless.scene_graphs.training.clips import PseudoLabels, TrainingClips
from boxless.scene_graphs.training.fine_tuning import start_from
from boxless.scene_graphs.training.objectives import Objective
from boxless.scene_graphs.training.stopping import steps_by_evidence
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

Batch = tuple[PairBatch, PseudoLabels]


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

    def teacher(self, pairs: pd.DataFrame) -> Trained:
        """The teacher learns from the TRAINING_PAIRS of the labelled frames, one by one."""
        _warn_if_few(pairs)
        return self._train(pairs, None, single_frames=True)

    def student(self, training_pairs: pd.DataFrame, teacher: RelationNetwork) -> Trained:
        """The student learns from clips. It does not start from its teacher's weights."""
        if not training_pairs.offset.any():
            logger.info("No label was propagated, so the teacher is the final model.")
            # A stored teacher was opened without the added losses, which its copy must name.
            teacher.blueprint = teacher.blueprint.model_copy(update={"recipe": self.recipe})
            return Trained(teacher, pd.DataFrame(columns=LOSS_COLUMNS))
        return self._train(training_pairs, teacher, single_frames=False)

    def supervised(self, training_pairs: pd.DataFrame) -> Trained:
        """One model learns from clips, with labels on every frame."""
        _warn_if_few(training_pairs)
        stills = not (training_pairs.groupby("video").frame.nunique() > 1).any()
        return self._train(training_pairs, None, single_frames=stills)

    def trial(self, pairs: pd.DataFrame, teacher: RelationNetwork | None) -> RelationNetwork:
        """Train a student, or with no `teacher` a teacher, and leave no checkpoint or curve."""
        clips = self._clips(pairs, single_frames=teacher is None)
        schedule = self._schedule(clips, teacher).lasting(self.recipe.training.least_steps)
        (model,) = self._tried(clips, teacher, schedule, [schedule.steps])
        return model

    def _train(
        self, pairs: pd.DataFrame, teacher: RelationNetwork | None, *, single_frames: bool
    ) -> Trained:
        clips = self._clips(pairs, single_frames)
        usual = self._schedule(clips, teacher)
        schedule = usual.lasting(self.recipe.training.least_steps)

        def trial(kept: pd.DataFrame, stops: Sequence[int]) -> Iterator[RelationNetwork]:
            return self._tried(self._clips(kept, single_frames), teacher, schedule, stops)

        if schedule.steps > usual.steps:
            stop = steps_by_evidence(
                pairs, usual.steps, schedule.steps, trial, self.cache, self.device
            )
            schedule = replace(schedule, stop=stop)
        model = self._new_model(clips, schedule.run_seed)
        return Trained(model, self._fit(Objective(model, teacher), clips, schedule))

    def _schedule(self, clips: TrainingClips, teacher: RelationNetwork | None) -> Schedule:
        settings = self.recipe.training
        # With its teacher's seed, a student would start from the weights that its teacher did.
        seed = self.recipe.seed + (0 if teacher is None else STUDENT_SEED_OFFSET)
        return Schedule(
            len(clips), settings.clips_per_step, settings.epochs, settings.schedule, seed
        )

    def _tried(
        self,
        clips: TrainingClips,
        teacher: RelationNetwork | None,
        schedule: Schedule,
        stops: Sequence[int],
    ) -> Iterator[RelationNetwork]:
        """Train at the rates of `schedule`, and yield a copy of the model at each stop."""
        objective = Objective(self._new_model(clips, schedule.run_seed), teacher)
        stepper, order = objective.stepper(self.device), replace(schedule, examples=len(clips))
        batch = partial(self._batch, clips, order)
        for step in tracked(range(stops[-1]), "trying out", "step"):
            seed_device(order.seed(step), self.device)
            stepper(objective(*batch(step)), schedule.rate_factor(step))
            if step + 1 in stops:
                yield _settled(deepcopy(objective.model).eval(), step + 1, order, batch)

    def _clips(self, pairs: pd.DataFrame, single_frames: bool) -> TrainingClips:
        settings = self.recipe.training
        return TrainingClips(
            pairs,
            self.cache,
            self.vocabulary,
            negatives_per_frame=settings.negatives_per_frame if self.recipe.pals else 0,
            single_frames=single_frames,
            clips_per_step=settings.clips_per_step,
        )

    def _new_model(self, clips: TrainingClips, seed: int) -> RelationNetwork:
        recipe, cache = self.recipe, self.cache
        blueprint = Blueprint(
            recipe=recipe,
            feature_width=cache.feature_width,
            union_channels=cache.union_shape[0] if cache.union_shape else 0,
            single_frames=clips.single_frames,
        )
        torch.manual_seed(seed)
        model: RelationNetwork = blueprint.network(self.vocabulary)
        if self.class_embeddings is not None:
            vectors = fitted_to_width(self.class_embeddings, recipe.model.class_width)
            model.encoder.start_from(torch.tensor(vectors))
        if self.start is not None:
            start_from(model, self.start)
        if model.prior is not None:
            model.prior.count(clips.matched)
        return model

    def _batch(self, clips: TrainingClips, schedule: Schedule, step: int) -> Batch:
        return clips.batch(schedule.chosen(step), self.device, schedule.seed(step))

    def _fit(self, objective: Objective, clips: TrainingClips, schedule: Schedule) -> pd.DataFrame:
        device, batch = self.device, partial(self._batch, clips, schedule)

        def advice(step: int) -> str:
            videos = ", ".join(dict.fromkeys(clips.videos(schedule.chosen(step))))
            return f"Lower training.learning_rate, or check the features of {videos}."

        def judge(steps: int) -> dict[str, float]:
            """Score a copy with borrowed random numbers, so that training is not affected."""
            assert self.holdout is not None
            with torch.random.fork_rng([device] if device.type == "cuda" else []):
                model = _settled(deepcopy(objective.model).eval(), steps, schedule, batch)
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
        _settled(objective.model, schedule.steps, schedule, batch)
        more = [*self.recipe.training.losses, *(HOLDOUT_FIGURES if self.holdout else ())]
        return losses.reindex(columns=[*LOSS_COLUMNS, *more])


def _settled(
    model: RelationNetwork, steps: int, schedule: Schedule, batch: Callable[[int], Batch]
) -> RelationNetwork:
    """After few steps, the batch norms' statistics are measured anew on the first epoch."""
    if steps < STEPS_TO_SETTLE_NORMS:
        update_bn(map(batch, range(schedule.steps_per_epoch)), model.encoder)
    return model


def _warn_if_few(pairs: pd.DataFrame) -> None:
    """Frames are counted, since matching by class gives one label many pairs."""
    matched = pairs.loc[pairs.positive, [*FRAME_KEY, "predicates"]].explode("predicates")
    frames = len(matched.drop_duplicates(FRAME_KEY))
    counts = matched.drop_duplicates()["predicates"].value_counts()
    rare = sorted(counts.index[counts < FEW_OF_A_PREDICATE])
    if 0 < frames < FEW_FRAMES:
        logger.warning(
            "Too few frames have a matched label (%d) for a model that holds on new videos. "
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
