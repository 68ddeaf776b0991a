"""The disk space that a run will need. How many boxes a detector will find is a guess."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import torch

from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.models.relation_model import Blueprint, RelationModel
from boxless.vision.settings import DetectorSettings, ImportedSettings
from boxless.workflow.checks.findings import Findings
from boxless.workflow.experiments import Experiment


class TypicalOutput(NamedTuple):
    """What a back end typically stores."""

    detections: float  # a frame, when the dataset has 36 classes or more
    feature_width: int
    union_channels: int


# docs/check.md says where these come from.
YIELDS = {"hub": TypicalOutput(20, 2304, 2048), "pixels": TypicalOutput(15, 108, 12)}
VINVL_YIELD = TypicalOutput(15, 2048, 2048)
TYPICAL_CLASSES = 36
TYPICAL_SUBJECTS = 6  # detections of a subject class a frame, duplicates included
ROW_BYTES = 60  # of a detection or a pair in Parquet
PREDICTION_BYTES = 4  # of one probability
MARGIN = 2  # the factor by which the estimate may be wrong


def estimate_parts(
    experiments: Sequence[Experiment],
    detectors: Mapping[str, DetectorSettings],
    vocabulary: Vocabulary,
    frames: int,
    test_frames: int,
) -> dict[str, float]:
    """Bytes of the `proposals` and of the `experiments`."""
    caches = {name: _Cache.of(settings, vocabulary) for name, settings in detectors.items()}
    models = 0.0
    for experiment in experiments:
        cache = caches[experiment.detector]
        weights = _weight_bytes(experiment, cache, vocabulary) * (1 if experiment.supervised else 2)
        row = ROW_BYTES + PREDICTION_BYTES * len(vocabulary.predicates)
        models += len(experiment.seeds) * (weights + test_frames * cache.pairs * row)
    proposals = frames * sum(cache.frame_bytes for cache in caches.values())
    return {"proposals": proposals, "experiments": models}


def check_space(
    parts: Mapping[str, float],
    results: Path,
    findings: Findings,
    lever: str = "the detector's union_grid",
) -> None:
    total, written = sum(parts.values()), _folder_bytes(results)
    place = next(folder for folder in (results, *results.parents) if folder.is_dir())
    free = shutil.disk_usage(place).free
    shares = ", ".join(f"{name} {_size(size)}" for name, size in parts.items())
    so_far = f" {results} holds {_size(written)} so far." if written else ""
    findings.facts.append(f"Disk: about {_size(total)} ({shares}); {_size(free)} is free.{so_far}")
    advice = f"Free some, link results/ to a larger disk, or lower {lever}."
    if total / MARGIN - written > free:
        findings.errors.append(f"The disk is too small. {advice}")
    elif total * MARGIN - written > free:
        findings.warnings.append(f"The disk may be too small. {advice}")


class _Cache(NamedTuple):
    pairs: float  # a frame
    frame_bytes: float
    feature_width: int
    union_channels: int

    @classmethod
    def of(cls, settings: DetectorSettings, vocabulary: Vocabulary) -> "_Cache":
        detections, width, channels = YIELDS.get(settings.backend, VINVL_YIELD)
        detections *= min(len(vocabulary.classes) / TYPICAL_CLASSES, 1) ** 0.5
        pairs = (detections - 1) * min(vocabulary.max_subjects, TYPICAL_SUBJECTS, detections / 2)
        lacks_map = isinstance(settings, ImportedSettings) and not settings.union_backbone
        if lacks_map or not settings.union_grid:
            channels = 0
        halves = detections * width + pairs * channels * settings.union_grid**2
        return cls(pairs, 2 * halves + ROW_BYTES * (detections + pairs), width, channels)


def _weight_bytes(experiment: Experiment, cache: _Cache, vocabulary: Vocabulary) -> int:
    blueprint = Blueprint(
        recipe=experiment.recipe(seed=0),
        feature_width=cache.feature_width,
        union_channels=cache.union_channels,
        single_frames=False,
    )
    with torch.device("meta"):  # shapes alone
        model = RelationModel(blueprint, vocabulary)
    return sum(tensor.nbytes for tensor in model.state_dict().values())


def _folder_bytes(folder: Path) -> int:
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sum(file.lstat().st_size for file in files)


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
