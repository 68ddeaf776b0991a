"""What an experiment's name stands for."""

from dataclasses import dataclass
from typing import NamedTuple, get_args

from boxless.scene_graphs.matching.settings import Thresholds
from boxless.scene_graphs.settings import BackboneName, ModelSettings, Recipe, TrainingSettings


class Components(NamedTuple):
    ram: bool
    pals: bool
    pam: bool


VARIANTS = {
    "baseline": Components(ram=False, pals=False, pam=False),
    "pals": Components(ram=False, pals=True, pam=False),
    "pals_pam": Components(ram=False, pals=True, pam=True),
    "ram": Components(ram=True, pals=False, pam=False),
    "ram_pals": Components(ram=True, pals=True, pam=False),
    "full": Components(ram=True, pals=True, pam=True),
    "supervised": Components(ram=False, pals=True, pam=True),
}

BUILT_IN: dict[str, tuple[BackboneName, str]] = {
    f"{backbone}_{variant}": (backbone, variant)
    for backbone in get_args(BackboneName)
    for variant in VARIANTS
}


@dataclass(frozen=True)
class Experiment:
    """An experiment on one dataset, with every layer of settings applied."""

    name: str
    backbone: BackboneName
    variant: str
    detector: str
    matcher: str
    ram: Thresholds
    model: ModelSettings
    training: TrainingSettings
    seeds: list[int]

    @property
    def supervised(self) -> bool:
        return self.variant == "supervised"

    @property
    def components(self) -> Components:
        return VARIANTS[self.variant]

    def recipe(self, seed: int) -> Recipe:
        return Recipe(
            backbone=self.backbone,
            pals=self.components.pals,
            pam=self.components.pam,
            model=self.model,
            training=self.training,
            seed=seed,
        )
