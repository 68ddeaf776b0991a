"""An experiment on one dataset, with every layer of settings applied."""

from dataclasses import dataclass
from typing import NamedTuple

from boxless.detection.features import Features
from boxless.localization.method import Method
from boxless.localization.settings import Localizer
from boxless.scene_graphs.settings import (
    ModelSettings,
    Recipe,
    RelationModel,
    Thresholds,
    TrainingSettings,
    WordsSettings,
)


class Variant(NamedTuple):
    ram: bool
    pals: bool
    pam: bool


PLUS = "plus"  # `full`, under the settings of the section of this name
VARIANTS = {
    "baseline": Variant(ram=False, pals=False, pam=False),
    "pals": Variant(ram=False, pals=True, pam=False),
    "pals_pam": Variant(ram=False, pals=True, pam=True),
    "ram": Variant(ram=True, pals=False, pam=False),
    "ram_pals": Variant(ram=True, pals=True, pam=False),
    "full": Variant(ram=True, pals=True, pam=True),
    "supervised": Variant(ram=False, pals=True, pam=True),
    PLUS: Variant(ram=True, pals=True, pam=True),
}
WORDS = "words"  # the experiment, and the variant, in which nothing is trained
OWN_FEATURES = "own"  # in a path, where no backbone replaces the detector's features
METHOD_SECTIONS = ("mil", "weights", "fast_rcnn")  # of a localizer, which an experiment may change
PAPER_EXPERIMENTS = [
    *(f"sttran_{variant}" for variant in VARIANTS if variant != PLUS),
    *(f"dsgdetr_{variant}" for variant in ("baseline", "full", "supervised")),
]


def uses_of(variant: str) -> Variant:
    return VARIANTS["baseline" if variant == WORDS else variant]


@dataclass(frozen=True)
class Experiment:
    name: str
    seeds: list[int]

    def run_files(self, dataset: str, name: str) -> list[str]:
        """List a file of each seed. Later seeds' runs lie within the folder of the first's."""
        repeats = ["", *(f"/seed_{seed}" for seed in self.seeds[1:])]
        return [f"results/{dataset}/{self.name}{repeat}/{name}" for repeat in repeats]

    def seed_of(self, repeat: str) -> int:
        """`repeat` is what a run's folder adds to the experiment's."""
        return int(repeat.removeprefix("/seed_") or self.seeds[0])


@dataclass(frozen=True)
class SceneGraphExperiment(Experiment):
    relation_model_name: str
    relation_model: RelationModel
    variant: str
    detector: str
    features: Features | None  # None for the detector's own
    matcher: str
    ram: Thresholds
    words: WordsSettings | None  # None unless it starts from the words
    model: ModelSettings
    training: TrainingSettings

    @property
    def supervised(self) -> bool:
        return self.variant == "supervised"

    @property
    def is_trained(self) -> bool:
        return self.variant != WORDS

    @property
    def uses(self) -> Variant:
        return uses_of(self.variant)

    @property
    def features_folder(self) -> str:
        return self.features.folder if self.features else OWN_FEATURES

    @property
    def label_source(self) -> str:
        return {"supervised": "truth", WORDS: "none"}.get(self.variant, self.matcher)

    def recipe(self, seed: int) -> Recipe:
        return Recipe(
            relation_model=self.relation_model,
            pals=self.uses.pals,
            pam=self.uses.pam,
            model=self.model,
            training=self.training,
            seed=seed,
        )


@dataclass(frozen=True)
class LocalizationExperiment(Experiment):
    method: Method
    localizer_name: str
    localizer: Localizer
    first: str | None  # the experiment whose boxes it starts from
