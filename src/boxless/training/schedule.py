"""What each step does. It follows from the step's number alone, so a run can resume anywhere."""

import math
from dataclasses import dataclass

import numpy as np

from boxless.scene_graphs.settings import TrainingSettings


@dataclass(frozen=True)
class Schedule:
    settings: TrainingSettings
    clip_count: int
    run_seed: int

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(self.clip_count / self.settings.clips_per_step)

    @property
    def steps(self) -> int:
        return self.settings.epochs * self.steps_per_epoch

    def clips(self, step: int) -> list[int]:
        epoch, within = divmod(step, self.steps_per_epoch)
        order = np.random.default_rng([self.run_seed, epoch]).permutation(self.clip_count)
        size = self.settings.clips_per_step
        return order[within * size : (within + 1) * size].tolist()

    def rate_factor(self, step: int) -> float:
        if self.settings.schedule == "constant":
            return 1
        return (1 + math.cos(math.pi * step / self.steps)) / 2

    def seed(self, step: int) -> int:
        return int(np.random.SeedSequence([self.run_seed, step]).generate_state(1)[0])
