"""The disk space that a run will need. How many boxes a detector will find is a guess."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from boxless.config.experiments import WORDS, SceneGraphExperiment
from boxless.detection.detector import Detector
from boxless.scene_graphs.settings import Blueprint
from boxless.storage.sizes import disk_bytes, size_text
from boxless.vocabulary import Vocabulary
from boxless.workflow.checks.findings import Findings

TYPICAL_CLASSES = 36
TYPICAL_SUBJECTS = 6  # detections of a subject class a frame, duplicates included
BACKBONE_WIDTH = 768  # of `features`, as in a base-sized transformer
ROW_BYTES = 60  # of a detection or a pair in Parquet
PREDICTION_BYTES = 4  # of one probability
MARGIN = 2  # the factor by which the estimate may be wrong


def estimate_parts(
    experiments: Sequence[SceneGraphExperiment],
    detectors: Mapping[str, Detector],
    vocabulary: Vocabulary,
    frames: int,
    test_frames: int,
) -> dict[str, float]:
    """Estimate the bytes of the `proposals` and of the `experiments`."""
    caches = {name: _Cache.of(settings, vocabulary) for name, settings in detectors.items()}
    models = 0.0
    for experiment in experiments:
        name = experiment.detector
        if experiment.features:
            name = f"{name}/{experiment.features_folder}"
            caches[name] = _Cache.of(detectors[experiment.detector], vocabulary, described=True)
        cache = caches[name]
        networks = {"supervised": 1, WORDS: 0}.get(experiment.variant, 2)
        weights = networks * _weight_bytes(experiment, cache, vocabulary)
        row = ROW_BYTES + PREDICTION_BYTES * len(vocabulary.predicates)
        models += len(experiment.seeds) * (weights + test_frames * cache.pairs * row)
    proposals = frames * sum(cache.frame_bytes for cache in caches.values())
    return {"proposals": proposals, "experiments": models}


def check_space(results: Path, findings: Findings) -> None:
    parts = findings.disk
    total, written = sum(parts.values()), disk_bytes(results)
    place = next(folder for folder in (results, *results.parents) if folder.is_dir())
    free = shutil.disk_usage(place).free
    shares = ", ".join(f"{name} {size_text(size)}" for name, size in parts.items())
    so_far = f" {results} holds {size_text(written)} so far." if written else ""
    findings.facts.append(
        f"Disk: about {size_text(total)} ({shares}); {size_text(free)} is free.{so_far}"
    )
    advice = "Free some, link results/ to a larger disk, or lower union_grid or windows.count."
    if total / MARGIN - written > free:
        findings.errors.append(f"The disk is too small. {advice}")
    elif total * MARGIN - written > free:
        findings.warnings.append(f"The disk may be too small. {advice}")


class _Cache(NamedTuple):
    pairs: float  # in a frame
    frame_bytes: float
    feature_width: int
    union_channels: int

    @classmethod
    def of(cls, settings: Detector, vocabulary: Vocabulary, *, described: bool = False) -> "_Cache":
        detections, width, channels = settings.typical_output
        if described:
            width = channels = BACKBONE_WIDTH
        detections *= min(len(vocabulary.classes) / TYPICAL_CLASSES, 1) ** 0.5
        pairs = (detections - 1) * min(vocabulary.max_subjects, TYPICAL_SUBJECTS, detections / 2)
        channels = channels if settings.union_grid else 0
        halves = detections * width + pairs * channels * settings.union_grid**2
        return cls(pairs, 2 * halves + ROW_BYTES * (detections + pairs), width, channels)


def _weight_bytes(experiment: SceneGraphExperiment, cache: _Cache, vocabulary: Vocabulary) -> int:
    import torch  # only now, so that a missing file is reported without waiting for it

    blueprint = Blueprint(
        recipe=experiment.recipe(seed=0),
        feature_width=cache.feature_width,
        union_channels=cache.union_channels,
        single_frames=False,
    )
    with torch.device("meta"):  # shapes alone
        model = blueprint.network(vocabulary)
    return sum(tensor.nbytes for tensor in model.state_dict().values())
