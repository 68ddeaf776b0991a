"""The optimisation loop. It keeps the last epoch, and never sees a test frame."""

import logging
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.optim.swa_utils import update_bn
from tqdm import tqdm

from boxless.core.errors import BoxlessError
from boxless.scene_graphs.models.batch import PairBatch
from boxless.scene_graphs.training.clips import PseudoLabels, TrainingClips
from boxless.scene_graphs.training.objectives import Objective
from boxless.scene_graphs.training.step import Stepper
from boxless.training.checkpoints import Checkpoints
from boxless.training.schedule import Schedule

logger = logging.getLogger(__name__)

STEPS_PER_ROW = 200  # at most; an epoch's end also closes a row of the loss table
STEPS_PER_READING = 20  # reading a loss makes the host wait for the GPU
# At the published momentum of 0.01, a batch norm's statistics keep 1% of their start this long.
STEPS_TO_SETTLE_NORMS = 460
LOSS_COLUMNS = ["epoch", "step", "total", "relation", "affinity", "ranking", "transition"]


def fit(
    objective: Objective,
    clips: TrainingClips,
    seed: int,
    device: torch.device,
    progress: Path | None = None,
) -> pd.DataFrame:
    """Train `objective.model` in place, and return the table of mean losses.

    With a `progress` folder, a killed run goes on from its last checkpoint to the same weights.
    """
    recipe = objective.model.blueprint.recipe
    schedule = Schedule(recipe.training, len(clips), seed)
    stepper = Stepper(objective, device)
    checkpoints = Checkpoints(
        progress,
        model=objective.model,
        transitions=objective.transitions,
        optimizer=stepper.optimizer,
    )
    history = checkpoints.restore()  # the losses of each step so far

    unread: list[dict[str, Tensor]] = []
    steps = range(len(history), schedule.steps)
    bar = tqdm(steps, "training", schedule.steps, initial=steps.start, unit="step", disable=None)
    for step, (batch, labels) in zip(bar, _batches(clips, schedule, steps, device), strict=True):
        torch.manual_seed(schedule.seed(step))
        unread.append(stepper(batch, labels, schedule.rate_factor(step)))
        if len(unread) < STEPS_PER_READING and step != steps[-1] and not checkpoints.due:
            continue
        for losses in unread:
            values = {name: loss.item() for name, loss in losses.items()}
            if not math.isfinite(values["total"]):
                videos = ", ".join(clips.videos(schedule.clips(len(history))))
                raise BoxlessError(
                    f"The loss is not finite at step {len(history) + 1}. Lower "
                    f"training.learning_rate, or check the features of {videos}."
                )
            history.append(values)
        unread = []
        bar.set_postfix(loss=history[-1]["total"], refresh=False)
        logger.info("step %d of %d: loss %.4f", step + 1, schedule.steps, history[-1]["total"])
        if checkpoints.due:
            checkpoints.save(history)

    if schedule.steps < STEPS_TO_SETTLE_NORMS:
        one_epoch = _batches(clips, schedule, range(schedule.steps_per_epoch), device)
        update_bn(one_epoch, objective.model.encoder)
    objective.eval()
    return _loss_table(history, schedule.steps_per_epoch)


def _batches(
    clips: TrainingClips, schedule: Schedule, steps: range, device: torch.device
) -> Iterator[tuple[PairBatch, PseudoLabels]]:
    def load(step: int) -> tuple[PairBatch, PseudoLabels]:
        return clips.batch(schedule.clips(step), device, schedule.seed(step))

    if device.type == "cpu" or not steps:  # a CPU has no core to spare
        yield from map(load, steps)
        return
    with ThreadPoolExecutor(1) as loader:
        ahead = loader.submit(load, steps[0])
        for step in steps[1:]:
            ready, ahead = ahead, loader.submit(load, step)
            yield ready.result()
        yield ahead.result()


def _loss_table(history: list[dict[str, float]], steps_per_epoch: int) -> pd.DataFrame:
    epoch, within = np.divmod(np.arange(len(history)), steps_per_epoch)
    steps = pd.DataFrame(history, columns=LOSS_COLUMNS[2:], dtype=float)
    rows = steps.groupby([epoch, within // STEPS_PER_ROW])
    table = rows.mean().assign(step=rows.size().cumsum()).droplevel(1)
    return table.assign(epoch=table.index + 1).reset_index(drop=True)[LOSS_COLUMNS]
