"""What a stage says of its jobs. docs/stages.md walks through one, and through adding one."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from boxless.config.configuration import Config
from boxless.config.experiments import Experiment, SceneGraphExperiment
from boxless.core.components import Cost
from boxless.core.requirements import RequiredFile, Requirement
from boxless.storage.shards import shard_names
from boxless.storage.sizes import tables_mb

Settings = dict[str, Any]
Files = dict[str, Any]  # a path, or a list of them, under the name that the script uses


class Memory(NamedTuple):
    """A job asks for about 1.5 times its measured peak. docs/speed.md has the measurements."""

    base_mb: int = 600
    mb_per_input_mb: int = 15


class DatasetSize(NamedTuple):
    training_videos: int
    training_frames: int
    test_frames: int


class Stage:
    """An instance plans one job. The rule `triplet_map` has the subclass `TripletMap`."""

    version: ClassVar[int] = 1  # raise it when a change of code changes what the rule writes
    memory: ClassVar[Memory] = Memory()
    is_heavy: ClassVar[bool] = False  # then it gets the preset's threads, and a GPU if of use

    def __init__(self, config: Config, dataset: str, **wildcards: str) -> None:
        self.config, self.dataset, self.wildcards = config, dataset, wildcards
        self.folder = f"results/{dataset}"

    def inputs(self) -> Files:
        """Give the inputs that depend on the settings. The rule names the others."""
        return {}

    def settings(self) -> Settings | None:
        """Give only what the script uses, since the job reruns when any of it changes."""
        return None

    def requirements(self) -> list[Requirement]:
        """List the user's files and the pretrained models that the job loads."""
        return []

    def media_folders(self) -> Sequence[Path]:
        """List the folders whose videos and pictures the job opens."""
        return ()

    @property
    def cost(self) -> Cost:
        """Estimate what a network or a decoder adds to the job. A constant will do."""
        return Cost()

    def memory_mb(self, inputs: Any) -> float:
        """Estimate the job's memory, given the files that Snakemake hands it."""
        base_mb, mb_per_input_mb = self.memory
        return base_mb + mb_per_input_mb * tables_mb(inputs) + self.cost.memory_mb

    def frames_seen(self, size: DatasetSize) -> float:
        """Count the frames on which all shards together spend their `cost`."""
        return size.training_frames + size.test_frames

    @cached_property
    def experiment(self) -> SceneGraphExperiment:
        return self.config.experiment(self.dataset, self.wildcards.get("experiment", "sttran_full"))

    def of_each(self, experiments: Iterable[Experiment], name: str) -> list[str]:
        """List the file of this name in each experiment's folder."""
        return [f"{self.folder}/{each.name}/{name}" for each in experiments]

    def sharded(self, pattern: str, dataset: str = "") -> list[str]:
        """List a result's path in each shard. The `pattern` has {} for the shard's name."""
        dataset = dataset or self.dataset
        shards = shard_names(self.config.shards(dataset))
        return [f"results/{dataset}/{pattern.format(shard)}" for shard in shards]


def existing_files(requirements: Iterable[Requirement]) -> list[Path]:
    """Return the paths of the required files, or raise if one is missing."""
    files = [each for each in requirements if isinstance(each, RequiredFile)]
    for file in files:
        file.check()
    return [file.path for file in files]
