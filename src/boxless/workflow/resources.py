"""The memory, time and GPUs that each job asks for. docs/full-size.md has the measurements.

Snakemake asks again when a job's inputs exist, so needs follow the size of the data. Each
retry asks for more.
"""

import csv
from collections.abc import Iterable
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from boxless.core.hardware import gpu_partitions, visible_gpus
from boxless.vision.settings import ImportedSettings
from boxless.workflow.config import Config
from boxless.workflow.data_plan import UNSHARDED, Wildcards
from boxless.workflow.session import plain_errors

# MB of memory at the start, and for each MB of input tables: about 1.5 times the measured peak.
MEMORY = {
    "annotations": (400, 13),
    "frames": (1000, 10),
    "proposals": (1000, 10),
    "proposal_quality": (500, 10),
    "grounding": (900, 1),
    "partition": (400, 1),
    "threshold_sweep": (400, 1),
    "propagation": (500, 13),
    "precision_breakdown": (500, 9),
    "class_embeddings": (2000, 0),
    "teacher": (1000, 6),
    "student": (1200, 8),
    "predictions": (1000, 8),
}
OTHER_MEMORY = (600, 15)
LEAST_MINUTES, MINUTES_PER_INPUT_MB = 15, 0.1
MOST_MINUTES = 24 * 60  # a common limit of queues; a long job resumes where it was stopped


class Work(NamedTuple):
    """What a network or a decoder adds to a job's tables. These are estimates."""

    memory_mb: int = 0
    cpu_seconds: float = 0  # a frame
    gpu_seconds: float | None = None  # None if a GPU is of no use


DECODING, COPYING = Work(0, 0.2), Work(0, 0.05)
BACKENDS = {
    "pixels": Work(0, 0.1),
    "imported": Work(1000, 1, 0.1),
    "hub": Work(3000, 5, 0.3),
    "vinvl": Work(5000, 60, 1),
    "groundingdino": Work(5000, 3, 0.15),  # it opens one frame a video, of about twenty
}
LARGE_MODEL, SMALL_MODEL = Work(3500, 0.5, 0.03), Work(0, 0.02, 0.01)
LARGE_FROM_WIDTH = 128
# Localization's rules at the published sizes, for each image of their dataset or shard.
LOCALIZATION = {
    "image_annotations": Work(1000, 0.05),
    "windows": Work(0, 2),
    "feature_maps": Work(2000, 6, 0.1),
    "regions": Work(1000, 1),
    "segmenter": Work(2000, 3, 0.3),
    "score_parameters": Work(3000, 0.5),
    "transfer_cues": Work(1000, 0.3),
    "localization_page": Work(1000),
    "target_page": Work(1000),
    "basic_mil": Work(2000, 0.5, 0.2),
    **dict.fromkeys(("detector_cues", "detected_boxes"), Work(3000, 10, 0.2)),
    **dict.fromkeys(("source_detector", "fast_rcnn", "deep_mil"), Work(5000, 200, 4)),
}


class Needs:
    """Snakemake fills each public method's arguments by their names."""

    def __init__(self, config: Config, workflow: Any) -> None:
        self.config, self.workflow = config, workflow

    @plain_errors()
    def memory(self, wildcards: Wildcards, input: Any, rulename: str, attempt: int) -> int:
        base, per_input_mb = MEMORY.get(rulename, OTHER_MEMORY)
        needed = base + per_input_mb * _tables_mb(input) + self._work(rulename, wildcards).memory_mb
        return ceil(needed * (1 + attempt) / 2)

    @plain_errors()
    def minutes(self, wildcards: Wildcards, input: Any, rulename: str, attempt: int) -> int:
        work = self._work(rulename, wildcards)
        seconds = (self.gpus(wildcards, rulename) and work.gpu_seconds) or work.cpu_seconds
        needed = LEAST_MINUTES + MINUTES_PER_INPUT_MB * _tables_mb(input)
        if seconds:
            needed += seconds * self._frames_seen(rulename, wildcards) / 60
        return min(ceil(needed * attempt), MOST_MINUTES)

    @plain_errors()
    def gpus(self, wildcards: Wildcards, rulename: str) -> int:
        if self._work(rulename, wildcards).gpu_seconds is None:
            return 0
        if self.workflow.global_resources.get("gpu").value == 0:
            return 0
        if self.workflow.non_local_exec:  # of a cluster other than Slurm's, assume that it has some
            return int(bool(self.config.values.gpu_partition) or gpu_partitions() != [])
        return int(bool(visible_gpus()))

    def partition(self, wildcards: Wildcards, rulename: str) -> str | None:
        """Slurm sends no job to a GPU unless it is told which partition has one."""
        usual = (self.workflow.resource_settings.default_resources or {}).get("slurm_partition")
        usual = getattr(usual, "raw", usual)
        if not self.gpus(wildcards, rulename):
            return usual
        found = gpu_partitions()
        best = usual if not found or usual in found else found[0]
        return self.config.values.gpu_partition or best

    def _work(self, rule: str, wildcards: Wildcards) -> Work:
        if rule == "frames":
            return DECODING
        if rule == "proposals":
            detector = self.config.proposals(wildcards.dataset, wildcards.detector).detector
            if isinstance(detector, ImportedSettings) and detector.union_backbone is None:
                return COPYING
            return BACKENDS.get(detector.backend, BACKENDS["hub"])
        if rule == "grounding" and wildcards.shard != UNSHARDED:
            return BACKENDS["groundingdino"]
        if rule in ("teacher", "student", "predictions"):
            model = self.config.experiment(wildcards.dataset, wildcards.experiment).model
            return LARGE_MODEL if model.feature_width >= LARGE_FROM_WIDTH else SMALL_MODEL
        return LOCALIZATION.get(rule, Work())

    def _frames_seen(self, rule: str, wildcards: Wildcards) -> float:
        if rule in LOCALIZATION:
            shards = self.config.shards(wildcards.dataset) if wildcards.get("shard") else 1
            return _image_count(wildcards.dataset) / shards
        counts = _counts(wildcards.dataset)
        if rule == "predictions":
            return counts.get(("test", "frames"), 0)
        if rule in ("teacher", "student"):
            epochs = self.config.experiment(wildcards.dataset, wildcards.experiment).training.epochs
            return epochs * counts.get(("train", "videos" if rule == "teacher" else "frames"), 0)
        frames = sum(counts.get((split, "frames"), 0) for split in ("train", "test"))
        return frames / self.config.shards(wildcards.dataset)


def _counts(dataset: str) -> dict[tuple[str, str], int]:
    """By split and unit; nothing until the annotations are read."""
    rows = _rows(Path("results", dataset, "annotations/summary.csv"))
    return {(row["split"], unit): int(row[unit]) for row in rows for unit in ("videos", "frames")}


def _image_count(dataset: str) -> int:
    rows = _rows(Path("results", dataset, "localization/annotations/summary.csv"))
    return sum(int(row["images"]) for row in rows)


def _rows(summary: Path) -> Iterable[dict[str, str]]:
    return csv.DictReader(summary.read_text().splitlines() if summary.is_file() else [])


def _tables_mb(inputs: Iterable[str]) -> float:
    """Features are left out, since they are mapped and not read."""
    paths = [Path(name) for name in inputs]
    files = [*paths, *(table for path in paths for table in path.glob("*.parquet"))]
    tables = (file for file in files if file.suffix in (".parquet", ".pkl", ".json", ".csv"))
    return sum(table.stat().st_size for table in tables if table.is_file()) / 1e6
