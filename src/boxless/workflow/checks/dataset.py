"""Every check of one dataset, for the experiments and methods under `compare`."""

from pathlib import Path

from boxless.config.configuration import Config
from boxless.core.errors import listing
from boxless.core.hardware import gpu_partitions, memory_mb, real_cores, visible_gpus
from boxless.data.annotations import Annotations, read_annotations
from boxless.data.sheets.rows import RowFaults
from boxless.detection.detector import Detector
from boxless.localization.settings import uses_source
from boxless.vocabulary import Vocabulary
from boxless.workflow.checks.disk import check_space
from boxless.workflow.checks.findings import Findings
from boxless.workflow.checks.localization import check_localization
from boxless.workflow.checks.media import check_media
from boxless.workflow.checks.scene_graphs import check_scene_graphs
from boxless.workflow.stages import annotations as annotation_stages

MEASURED_VIDEOS = 200  # all of Action Genome's would take minutes


def check_dataset(config: Config, dataset: str) -> Findings:
    """A check is left out only if it needs something that an error has shown to be missing."""
    findings = Findings()
    experiments, methods = config.compared(dataset), config.compared_methods(dataset)
    if names := [each.name for each in (*experiments, *methods)]:
        findings.facts.append(f"Experiments: {', '.join(names)}.")
    own, vocabulary = _check_data(config, dataset, findings)
    if own and own.weak_labels.empty and (methods or any(each.is_trained for each in experiments)):
        advice = f" To score the words alone, set datasets.{dataset}.compare to [words]."
        fault = "No label is in the training split, so there is nothing to learn."
        findings.errors.append(fault + (advice if experiments else ""))
    if experiments:
        check_scene_graphs(config, dataset, experiments, own, vocabulary, findings)
    if methods and own:
        _note_unscored(own, findings)

    teachers = {config.component(Detector, each.detector).learns_with for each in experiments}
    methods += [config.method(dataset, name) for name in sorted(filter(None, teachers))]
    stages = [stage for each in methods for stage in config.stages(each)]
    stages += [stage for each in experiments for stage in config.matcher(each.matcher).inputs]
    source = None
    if uses_source(stages):
        with findings.noting():
            source, _ = _check_data(config, config.source(dataset), findings)
    if methods or stages:
        check_localization(config, dataset, methods, stages, own, source, findings)
    if own:
        check_space(Path("results", dataset), findings)
    _check_devices(findings)
    return findings


def _note_unscored(own: Annotations, findings: Findings) -> None:
    if own.truth_train.empty:
        findings.warnings.append("No train image has boxes: there will be no CorLoc.")
    if own.truth_test.empty:
        findings.warnings.append("No test image has boxes: there will be no AP.")


def _check_data(
    config: Config, dataset: str, findings: Findings
) -> tuple[Annotations | None, Vocabulary | None]:
    """A table with faulty rows still has a vocabulary."""
    settings, annotations, vocabulary = config.annotations(dataset), None, None
    format, root = settings.format, settings.root
    if format.rendered_to and not root.is_dir():
        findings.facts.append(f"The run renders the pictures and labels of {dataset}.")
        return None, None
    stage = annotation_stages.Annotations(config, dataset)
    if findings.all_met(stage.requirements()):
        with findings.noting():
            try:
                annotations = read_annotations(settings, MEASURED_VIDEOS)
            except RowFaults as faults:
                vocabulary = faults.vocabulary
                raise
    with findings.noting():
        stage.media_folders()
        if annotations:
            _count(dataset, annotations, findings)
            skips = settings.skip_unreadable
            findings.disk["frames"] += check_media(annotations.frames, root, findings, skips=skips)
    return annotations, annotations.vocabulary if annotations else vocabulary


def _count(dataset: str, annotations: Annotations, findings: Findings) -> None:
    words = annotations.vocabulary
    findings.facts += [
        f"{dataset}, {split}: {videos:,} videos or pictures, {frames:,} frames."
        for split, videos, frames in annotations.summary.itertuples(index=False)
    ]
    findings.facts.append(
        f"Labels: {len(annotations.weak_labels):,}, of {len(words.classes)} classes and "
        f"{len(words.predicates)} predicates."
    )
    if len(reasons := annotations.exclusions["reason"].value_counts()):
        counts = [f"{count:,} × {reason}" for reason, count in reasons.items()]
        findings.facts.append(listing("Reasons for leaving out", counts))


def _check_devices(findings: Findings) -> None:
    found = f"{real_cores()} cores, {memory_mb() / 1000:.0f} GB of memory"
    if cards := visible_gpus():
        from boxless.core.devices import device_name, usable_gpu  # which imports torch

        with findings.noting():
            found += f", {len(cards)} × {device_name(usable_gpu())}"
    else:
        found += ", and no GPU, so every network runs on the CPU"
    findings.facts.append(f"Devices: {found}.")
    if partitions := dict.fromkeys(gpu_partitions() or ()):
        findings.facts.append(f"Slurm's partitions with GPUs: {', '.join(partitions)}.")
