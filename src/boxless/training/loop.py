"""The optimisation loop of every network. It keeps the last epoch, and never sees a test frame."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from boxless.core.devices import fetch
from boxless.core.errors import BoxlessError
from boxless.core.progress import tracked
from boxless.training.checkpoints import Checkpoints, History
from boxless.training.curves import plotting
from boxless.training.schedule import Schedule

logger = logging.getLogger(__name__)

STEPS_PER_ROW = 200  # at most; an epoch's end also closes a row of the loss table
STEPS_PER_READING = 20  # reading a loss makes the host wait for the GPU

Losses = dict[str, Tensor]  # by name; the `total` is minimised


class Stepper:
    """A call is one step of AdamW. `rates` has groups of parameters, each with its rate."""

    def __init__(
        self,
        model: nn.Module,
        rates: Sequence[tuple[Iterable[nn.Parameter], float]],
        weight_decay: float,
        gradient_norm: float | None = None,
        clipped: nn.Module | None = None,
    ) -> None:
        self.model, self.rates = model, [rate for _, rate in rates]
        self.gradient_norm, self.clipped = gradient_norm, clipped or model
        groups = [{"params": list(parameters)} for parameters, _ in rates]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=weight_decay, fused=True)

    def __call__(self, losses: Losses, rate_factor: float = 1) -> Losses:
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = rate * rate_factor
        losses["total"].backward()
        if self.gradient_norm:
            nn.utils.clip_grad_norm_(self.clipped.parameters(), self.gradient_norm)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return {name: loss.detach() for name, loss in losses.items()}


def fit(
    stepper: Stepper,
    schedule: Schedule,
    losses_at: Callable[[int], Losses],
    advice: Callable[[int], str],
    progress: Path | None = None,
    *,
    keeps_last: bool = False,
    judge: Callable[[int], dict[str, float]] | None = None,
) -> pd.DataFrame:
    """Train in place, and return the mean losses by `epoch` and `step`.

    With a `progress` folder, a killed run goes on from its last checkpoint to the same weights.
    `advice` says what to do if a step's loss is not finite. `judge` gives more figures to record
    at the end of each epoch, given the steps so far.
    """
    checkpoints = Checkpoints(progress, model=stepper.model, optimizer=stepper.optimizer)
    history = checkpoints.restore()  # the losses of each step so far
    unread: list[Losses] = []
    steps = range(len(history), schedule.steps)

    def last_loss() -> str:
        return f", loss {history[-1]['total']:.3g}" if history else ""

    with plotting() as plot:
        for step in tracked(steps, "training", "step", done=steps.start, note=last_loss):
            unread.append(stepper(losses_at(step), schedule.rate_factor(step)))
            is_judged = judge is not None and (step + 1) % schedule.steps_per_epoch == 0
            is_due = is_judged or step == steps[-1] or checkpoints.due
            if len(unread) < STEPS_PER_READING and not is_due:
                continue

            _read(unread, history, advice)
            if judge and is_judged:
                history[-1] |= judge(step + 1)
            plot(history)
            logger.info("step %d of %d: loss %.4f", step + 1, schedule.steps, history[-1]["total"])
            if checkpoints.due or (keeps_last and progress and step == steps[-1]):
                checkpoints.save(history)
        plot(history)  # of a run that had finished before

    stepper.model.eval()
    epoch, within = np.divmod(np.arange(len(history)), schedule.steps_per_epoch)
    rows = pd.DataFrame(history, dtype=float).groupby([epoch, within // STEPS_PER_ROW])
    table = rows.mean().assign(step=rows.size().cumsum()).droplevel(1)
    return table.assign(epoch=table.index + 1).reset_index(drop=True)


def _read(unread: list[Losses], history: History, advice: Callable[[int], str]) -> None:
    """Move the losses from the device to the end of `history`."""
    read = iter(fetch([loss for losses in unread for loss in losses.values()]))
    for losses in unread:
        history.append({name: next(read).item() for name in losses})
        if not math.isfinite(history[-1]["total"]):
            done = len(history)
            raise BoxlessError(f"The loss is not finite at step {done}. {advice(done - 1)}")
    unread.clear()
