"""The memory, time and GPUs that each job asks for. docs/speed.md has the measurements.

Snakemake asks again when a job's inputs exist, so needs follow the size of the data. Each
retry asks for more.
"""

import csv
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from math import ceil
from pathlib import Path
from typing import Any

from boxless.core.components import Cost
from boxless.core.hardware import gpu_partitions, lacks_gpus, real_cores, visible_gpus
from boxless.localization.methods import FAST_RCNN_COST
from boxless.scene_graphs.settings import RelationModel, TrainingSettings
from boxless.workflow.config import Config
from boxless.workflow.job_components import component_of
from boxless.workflow.plan import Plan, Wildcards

JobFacts = dict[str, Any]  # what Snakemake tells a resource: rulename, input, attempt and so on

# MB of memory at the start, and for each MB of input tables: about 1.5 times the measured peak.
MEMORY = {
    "annotations": (1000, 13),
    "frames": (1000, 10),
    "proposals": (1000, 10),
    **dict.fromkeys(("features", "true_boxes"), (1000, 20)),
    "proposal_quality": (500, 10),
    "grounding": (900, 1),
    "partition": (400, 1),
    "threshold_sweep": (400, 1),
    "propagation": (500, 13),
    "precision_breakdown": (500, 9),
    "class_embeddings": (2000, 0),
    "teacher": (1000, 6),
    "student": (1200, 8),
    "predictions": (1700, 8),  # for the largest video that is not cut into windows
}
OTHER_MEMORY = (600, 15)
MB_PER_TRAINED_PAIR = 0.16  # at the sizes of the preset `small`, with features 2,048 wide
LEAST_MINUTES, MINUTES_PER_INPUT_MB = 15, 0.1
TABLE_SUFFIXES = (".parquet", ".pkl", ".json", ".csv", ".tsv", ".txt", ".xlsx")
MOST_MINUTES = 24 * 60  # a common limit of queues; a long job resumes where it was stopped
# Each of these sends a job to another cluster, which `sinfo` does not describe.
CLUSTER_RESOURCES = ("cluster", "clusters", "slurm_cluster")


# What a network or a decoder adds, where no component says. For localization's rules it is at the
# published sizes, for each image.
COSTS = {
    "frames": Cost(0, 0.2),
    **dict.fromkeys(("features", "true_boxes"), Cost(2000, 3, 0.1)),
    "windows": Cost(0, 2),
    "feature_maps": Cost(2000, 6, 0.1),
    "patch_features": Cost(2500, 2, 0.1),
    "regions": Cost(1000, 1),
    "segmenter": Cost(2000, 3, 0.3),
    "score_parameters": Cost(3000, 0.5),
    "transfer_cues": Cost(1000, 0.3),
    "report_page": Cost(1000),
    **dict.fromkeys(("detector_cues", "detected_boxes"), Cost(3000, 10, 0.2)),
    **dict.fromkeys(("source_detector", "fast_rcnn"), FAST_RCNN_COST),
}


class Needs(Plan):
    """Snakemake fills each public method's arguments by their names."""

    def __init__(self, config: Config, workflow: Any) -> None:
        self.config, self.workflow = config, workflow

    def threads(self, wildcards: Wildcards) -> int:
        threads = self.config.preset(wildcards.dataset).threads
        return threads if self.workflow.non_local_exec else min(threads, real_cores())

    def memory(self, wildcards: Wildcards, input: Any, rulename: str, attempt: int) -> int:
        base, per_input_mb = MEMORY.get(rulename, OTHER_MEMORY)
        needed = base + per_input_mb * _tables_mb(input) + self._cost(rulename, wildcards).memory_mb
        if rulename == "student":
            training = self.config.experiment(wildcards.dataset, wildcards.experiment).training
            needed += MB_PER_TRAINED_PAIR * _most_uncut_pairs(Path(input.pairs), training)
        return ceil(needed * (1 + attempt) / 2)

    def minutes(self, wildcards: Wildcards, **job: Any) -> int:
        cost = self._cost(job["rulename"], wildcards)
        seconds = (self._uses_a_gpu(wildcards, job) and cost.gpu_seconds) or cost.cpu_seconds
        needed = LEAST_MINUTES + MINUTES_PER_INPUT_MB * _tables_mb(job["input"])
        if seconds:
            needed += seconds * self._frames_seen(job["rulename"], wildcards) / 60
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
        if self._cost(job["rulename"], names).gpu_seconds is None:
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

    def _cost(self, rule: str, names: Wildcards) -> Cost:
        named = component_of(self.config, rule, names)
        component = self.config.component(*named) if named else None
        if isinstance(component, RelationModel):
            return component.cost_at(self.config.experiment(names.dataset, names.experiment).model)
        return component.cost if component else COSTS.get(rule, Cost())

    def _frames_seen(self, rule: str, names: Wildcards) -> float:
        """Nothing until the annotations are read."""
        summary = Path("results", names.dataset, "annotations/summary.csv")
        rows = csv.DictReader(summary.read_text().splitlines() if summary.is_file() else [])
        counts = Counter(
            {(r["split"], of): int(r[of]) for r in rows for of in ("videos", "frames")}
        )
        is_labelled_only = rule == "teacher" or names.get("localizer") or names.get("method")
        training = counts["train", "videos" if is_labelled_only else "frames"]
        if rule in ("teacher", "student"):
            return (
                training * self.config.experiment(names.dataset, names.experiment).training.epochs
            )
        shards = self.config.shards(names.dataset) if "-of-" in names.get("shard", "") else 1
        return (training * (rule != "predictions") + counts["test", "frames"]) / shards


def _most_uncut_pairs(training_pairs: Path, training: TrainingSettings) -> int:
    """A step may take this many pairs from videos that stay whole. Windows fit in the base."""
    if not training_pairs.is_file():
        return 0
    import pandas as pd

    from boxless.scene_graphs.models.windows import stays_whole

    try:
        pairs = pd.read_parquet(training_pairs, columns=["video", "frame", "positive"])
    except ValueError:  # the job names the damage
        return 0
    frames = pairs.groupby(["video", "frame"]).positive.agg(["sum", "size"])
    drawn = frames["sum"] + (frames["size"] - frames["sum"]).clip(0, training.negatives_per_frame)
    videos = (sizes.to_numpy() for _, sizes in drawn.groupby("video"))
    whole = sorted(int(sizes.sum()) for sizes in videos if stays_whole(sizes))
    return sum(whole[-training.clips_per_step :])


def _tables_mb(inputs: Iterable[str]) -> float:
    """Features are left out, since they are mapped and not read."""
    paths = [Path(name) for name in inputs]
    files = [*paths, *(table for path in paths for table in path.glob("*.parquet"))]
    tables = (file for file in files if file.suffix.lower() in TABLE_SUFFIXES)
    return sum(table.stat().st_size for table in tables if table.is_file()) / 1e6
