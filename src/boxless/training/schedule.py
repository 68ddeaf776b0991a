"""What each step does. It follows from the step's number alone, so a run can resume anywhere."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np


@dataclass(frozen=True)
class Schedule:
    examples: int
    examples_per_step: int
    epochs: int
    decay: Literal["constant", "cosine", "linear"]
    run_seed: int = 0
    stop: int | None = None  # training ends after this many steps, with the rate not yet decayed

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(self.examples / self.examples_per_step)

    @property
    def steps(self) -> int:
        return self.stop or self.epochs * self.steps_per_epoch

    def lasting(self, least_steps: int) -> Self:
        """Add epochs until the schedule has at least `least_steps` steps."""
        return replace(self, epochs=max(self.epochs, math.ceil(least_steps / self.steps_per_epoch)))

    def chosen(self, step: int, order: Any = None) -> list[int]:
        """Take the step's examples from its epoch's `order` or else one drawn from the seed."""
        epoch, within = divmod(step, self.steps_per_epoch)
        if order is None:
            order = np.random.default_rng([self.run_seed, epoch]).permutation(self.examples)
        size = self.examples_per_step
        return order[within * size : (within + 1) * size].tolist()

    def rate_factor(self, step: int) -> float:
        whole = self.epochs * self.steps_per_epoch
        cosine = (1 + math.cos(math.pi * step / whole)) / 2
        return {"constant": 1, "cosine": cosine, "linear": 1 - step / whole}[self.decay]

    def seed(self, step: int) -> int:
        return int(np.random.SeedSequence([self.run_seed, step]).generate_state(1)[0])
