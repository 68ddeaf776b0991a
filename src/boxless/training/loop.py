"""The optimisation loop. It keeps the last epoch, and never sees a test frame."""

import logging
import math

import numpy as np
import pandas as pd
import torch
from torch.optim.lr_scheduler import LambdaLR
from tqdm import tqdm

from boxless.errors import BoxlessError
from boxless.training.clips import TrainingClips
from boxless.training.objectives import Objective

logger = logging.getLogger(__name__)

STEPS_PER_ROW = 200  # at most; an epoch's end also closes a row of the loss table
LOSS_COLUMNS = ["epoch", "step", "total", "relation", "affinity", "ranking", "transition"]


def fit(objective: Objective, clips: TrainingClips, device: torch.device) -> pd.DataFrame:
    """Train `objective.model` in place, and return the table of mean losses."""
    recipe = objective.model.blueprint.recipe
    settings = recipe.training
    objective.to(device).train()
    transitions = objective.transitions.parameters()
    optimizer = torch.optim.AdamW(
        [
            {"params": objective.model.parameters()},
            {"params": transitions, "lr": settings.transition_learning_rate},
        ],
        settings.learning_rate,
        weight_decay=settings.weight_decay,
        fused=True,
    )
    steps_per_epoch = math.ceil(len(clips) / settings.clips_per_step)
    steps = settings.epochs * steps_per_epoch
    cosine = settings.schedule == "cosine"
    schedule = LambdaLR(
        optimizer, lambda at: math.cos(math.pi / 2 * at / steps) ** 2 if cosine else 1
    )

    rows: list[dict[str, float]] = []
    recent: list[dict[str, float]] = []
    for step in (bar := tqdm(range(steps), desc="training", unit="step", disable=None)):
        epoch, within = divmod(step, steps_per_epoch)
        if within == 0:
            order = np.random.default_rng([recipe.seed, epoch]).permutation(len(clips))
        indices = order[within * settings.clips_per_step :][: settings.clips_per_step].tolist()

        losses = objective(*clips.batch(indices, device))
        recent.append({name: loss.item() for name, loss in losses.items()})
        if not math.isfinite(recent[-1]["total"]):
            raise BoxlessError(
                f"The loss is not finite at step {step + 1}. Lower training.learning_rate, or "
                f"check the features of {', '.join(clips.videos(indices))}."
            )
        optimizer.zero_grad()
        losses["total"].backward()
        torch.nn.utils.clip_grad_norm_(objective.model.parameters(), settings.gradient_norm)
        optimizer.step()
        schedule.step()

        if len(recent) == STEPS_PER_ROW or within == steps_per_epoch - 1:
            means = pd.DataFrame(recent).mean()
            rows.append({"epoch": epoch + 1, "step": step + 1, **dict(means)})
            logger.info("epoch %d, step %d: %s", epoch + 1, step + 1, means.round(4).to_dict())
            bar.set_postfix(loss=means.total)
            recent = []
    objective.eval()
    return pd.DataFrame(rows, columns=LOSS_COLUMNS)
