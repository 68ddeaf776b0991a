"""The state of an unfinished training run."""

import logging
import time
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from torch.optim import Optimizer

from boxless.core.errors import BoxlessError
from boxless.storage.atomic import atomic_path

logger = logging.getLogger(__name__)

SECONDS_BETWEEN = 120.0

History = list[dict[str, float]]


class Checkpoints:
    def __init__(self, folder: Path | None, model: torch.nn.Module, optimizer: Optimizer) -> None:
        self._path = folder / "checkpoint.pt" if folder else None
        self._parts: dict[str, Any] = {"model": model, "optimizer": optimizer}
        self._gpu = next((weight.device for weight in model.parameters() if weight.is_cuda), None)
        self._saved_at = time.monotonic()

    @property
    def due(self) -> bool:
        return self._path is not None and time.monotonic() - self._saved_at >= SECONDS_BETWEEN

    def save(self, history: History) -> None:
        assert self._path is not None
        state = {name: part.state_dict() for name, part in self._parts.items()}
        if self._gpu:  # dropout there draws from the GPU's own generator
            state["gpu_random"] = torch.cuda.get_rng_state(self._gpu)
        with atomic_path(self._path) as partial:
            try:
                torch.save({"history": history, "random": torch.get_rng_state(), **state}, partial)
            except RuntimeError as error:  # torch reports a full disk as an iostream error
                raise BoxlessError(
                    f"{self._path} could not be written. Is the disk full?"
                ) from error
        self._saved_at = time.monotonic()

    def restore(self) -> History:
        """Load the last checkpoint, if there is one, and return the losses of its steps."""
        if self._path is None or not self._path.exists():
            return []
        try:
            state = torch.load(self._path, map_location="cpu", weights_only=True)
        except (RuntimeError, OSError, EOFError, UnpicklingError) as error:
            raise BoxlessError(f"{self._path} is damaged. Delete it to train afresh.") from error
        for name, part in self._parts.items():
            part.load_state_dict(state[name])
        torch.set_rng_state(state["random"])
        if self._gpu and "gpu_random" in state:
            torch.cuda.set_rng_state(state["gpu_random"], self._gpu)
        logger.info("Resuming after step %d.", len(state["history"]))
        return state["history"]
