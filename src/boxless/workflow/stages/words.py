"""The stages of the model that is given only words."""

import re

from boxless.config.configuration import Config
from boxless.config.experiments import WORDS
from boxless.core.components import Cost
from boxless.core.errors import require
from boxless.core.requirements import Requirement
from boxless.scene_graphs.settings import WordsSettings
from boxless.workflow.stages.proposals import learned_folder
from boxless.workflow.stages.stage import Files, Memory, Settings, Stage


def untrained_pattern(config: Config) -> str:
    """Give a regular expression for `words`, and for the experiments that extend it."""
    own = (name for name, entry in config.experiments.items() if entry.extends == WORDS)
    return "|".join(map(re.escape, [WORDS, *own]))


def sentence_table(stage: Stage) -> list[str]:
    words = stage.experiment.words
    if not (words and words.model):
        return []
    return [f"{stage.folder}/embeddings/sentences/{words.folder}.parquet"]


def view_shards(stage: Stage) -> list[str]:
    words, detector = stage.experiment.words, stage.experiment.detector
    if not (words and words.model):
        return []
    return stage.sharded(f"proposals/{detector}/views/{words.folder}/{{}}")


class Sentences(Stage):
    memory = Memory(3000, 0)
    is_heavy = True
    cost = Cost(0, 0.25)

    @property
    def words(self) -> WordsSettings:
        experiments = self.config.every_experiment(self.dataset)
        choices = {e.words.folder: e.words for e in experiments if e.words and e.words.model}
        require(self.wildcards["backbone"], choices, "folder of words")
        return choices[self.wildcards["backbone"]]

    def settings(self) -> Settings:
        return {"model": self.words.model}

    def requirements(self) -> list[Requirement]:
        return self.words.requirements()


class Views(Sentences):
    memory = Memory(1000, 20)
    cost = Cost(2000, 1, 0.03)


class Words(Stage):
    memory = Memory(1000, 15)

    def inputs(self) -> Files:
        learned = learned_folder(self, self.experiment.detector)
        return {"sentences": sentence_table(self), "learned": learned}

    def settings(self) -> Settings:
        assert self.experiment.words
        proposals = self.config.proposals_of(self.dataset, self.experiment)
        return {
            "words": self.experiment.words.model_dump(),
            "proposals": proposals.model_dump(mode="json"),
        }
