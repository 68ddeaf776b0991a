"""The memory, time and GPUs that each job asks for. docs/speed.md has the measurements.

Snakemake asks again when a job's inputs exist, so needs follow the size of the data. Each
retry asks for more.
"""

import csv
import os
from collections import Counter
from collections.abc import Callable, Mapping
from math import ceil
from pathlib import Path
from typing import Any

from boxless.config.configuration import Config
from boxless.core.hardware import gpu_partitions, lacks_gpus, real_cores, visible_gpus
from boxless.storage.shards import shard_count
from boxless.storage.sizes import tables_mb
from boxless.workflow.stages.stage import DatasetSize, Stage

Wildcards = Any
JobFacts = dict[str, Any]  # what Snakemake tells a resource: rulename, input, attempt and so on

LEAST_MINUTES, MINUTES_PER_INPUT_MB = 15, 0.1
MOST_MINUTES = 24 * 60  # a common limit of queues; a long job resumes where it was stopped
# Each of these sends a job to another cluster, which `sinfo` does not describe.
CLUSTER_RESOURCES = ("cluster", "clusters", "slurm_cluster")


class Resources:
    """These are one rule's resources. Snakemake fills each method's arguments by their names."""

    def __init__(self, config: Config, workflow: Any, stage: type[Stage]) -> None:
        self.config, self.workflow, self.stage = config, workflow, stage

    def by_name(self) -> dict[str, Callable[..., Any]]:
        usual: dict[str, Callable[..., Any]] = {"mem_mb": self.memory, "runtime": self.minutes}
        if not self.stage.is_heavy:
            return usual
        return usual | {
            "real_cores": self.threads,
            "gpu": self.gpus,
            "slurm_partition": self.partition,
        }

    def threads(self, wildcards: Wildcards) -> int:
        threads = self.config.preset(wildcards.dataset).threads
        return threads if self.workflow.non_local_exec else min(threads, real_cores())

    def memory(self, wildcards: Wildcards, input: Any, attempt: int) -> int:
        needed = self.stage(self.config, **wildcards).memory_mb(input)
        return ceil(needed * (1 + attempt) / 2)

    def minutes(self, wildcards: Wildcards, **job: Any) -> int:
        stage = self.stage(self.config, **wildcards)
        cost = stage.cost
        seconds = (self._uses_a_gpu(wildcards, job) and cost.gpu_seconds) or cost.cpu_seconds
        shards = max(shard_count(wildcards.get("shard", "")), 1)
        needed = LEAST_MINUTES + MINUTES_PER_INPUT_MB * tables_mb(job["input"])
        if seconds:
            needed += seconds * stage.frames_seen(_size_of(stage.dataset)) / shards / 60
        return min(ceil(needed * job["attempt"]), MOST_MINUTES)

    def gpus(self, wildcards: Wildcards, **job: Any) -> int:
        """A job whose `gres` names a GPU asks for no other, or sbatch would get both requests."""
        return int(self._uses_a_gpu(wildcards, job) and not self._has_gpu_gres(wildcards, job))

    def partition(self, wildcards: Wildcards, **job: Any) -> str | None:
        """The user's partition stands, unless the job needs a GPU and Slurm shows none there.

        With None the plugin chooses, from the user's file of partitions if there is one.
        """
        usual = self._given("slurm_partition", wildcards, job)
        if not self._uses_a_gpu(wildcards, job):
            return usual
        if self.config.values.gpu_partition:
            return self.config.values.gpu_partition
        is_elsewhere = any(self._given(name, wildcards, job) for name in CLUSTER_RESOURCES)
        if is_elsewhere or (usual and not lacks_gpus(str(usual))):
            return usual
        partition_file = getattr(self.workflow.executor_settings, "partition_config", None)
        if partition_file or os.environ.get("SNAKEMAKE_SLURM_PARTITIONS"):
            return None
        return next(iter(gpu_partitions() or ()), usual)

    def _uses_a_gpu(self, names: Wildcards, job: JobFacts) -> bool:
        if self._has_gpu_gres(names, job):
            return True
        if self.workflow.global_resources.get("gpu").value == 0:
            return False
        overridden = self._overrides(job["rulename"])
        if "gpu" in overridden:
            return bool(self._given("gpu", names, job))
        if self.stage(self.config, **names).cost.gpu_seconds is None:
            return False
        if not self.workflow.non_local_exec:
            return bool(visible_gpus())
        partition = str(self._given("slurm_partition", names, job))
        if "slurm_partition" in overridden and lacks_gpus(partition):
            return False
        # Of a cluster other than Slurm's, assume that it has some.
        return bool(self.config.values.gpu_partition) or gpu_partitions() != []

    def _has_gpu_gres(self, names: Wildcards, job: JobFacts) -> bool:
        return self.workflow.non_local_exec and "gpu" in str(self._given("gres", names, job))

    def _given(self, resource: str, names: Wildcards, job: JobFacts) -> Any:
        """The user's value, from --set-resources or --default-resources, may be an expression."""
        defaults = self.workflow.resource_settings._parsed_default_resources
        given = {**defaults, **self._overrides(job["rulename"])}.get(resource)
        return given.evaluate(names, **job).value if given else None

    def _overrides(self, rule: str) -> Mapping[str, Any]:
        return self.workflow.resource_settings._parsed_overwrite_resources.get(rule, {})


def _size_of(dataset: str) -> DatasetSize:
    """All counts are 0 until the annotations are read."""
    summary = Path("results", dataset, "annotations/summary.csv")
    rows = csv.DictReader(summary.read_text().splitlines() if summary.is_file() else [])
    counts = Counter({(r["split"], of): int(r[of]) for r in rows for of in ("videos", "frames")})
    return DatasetSize(
        counts["train", "videos"], counts["train", "frames"], counts["test", "frames"]
    )
