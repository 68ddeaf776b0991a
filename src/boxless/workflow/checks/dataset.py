"""Every check of one dataset, for the experiments under `compare`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from boxless.core.errors import BoxlessError
from boxless.core.requirements import Requirement
from boxless.data.annotations import Annotations, read_annotations
from boxless.data.formats.table_faults import row_faults
from boxless.data.registry import FORMATS, media_folders, required_files
from boxless.data.settings import AnnotationSettings
from boxless.data.vocabulary import Vocabulary
from boxless.localization.settings import wordnet_files
from boxless.scene_graphs.settings import glove_file, text_encoder
from boxless.vision.settings import ImportedSettings
from boxless.workflow.checks.devices import check_devices
from boxless.workflow.checks.findings import Findings, listing
from boxless.workflow.checks.media import check_media
from boxless.workflow.config import Config
from boxless.workflow.experiments import Experiment

MEASURED_VIDEOS = 200  # all of Action Genome's would take minutes


def check_dataset(config: Config, dataset: str) -> Findings:
    """A check is left out only if it needs something that an error has shown to be missing."""
    if config.dataset(dataset).format in FORMATS:
        findings = _check_scene_graphs(config, dataset)
    else:
        from boxless.workflow.checks.localization import check_localization

        findings = check_localization(config, dataset)
    check_devices(findings)
    return findings


def _check_scene_graphs(config: Config, dataset: str) -> Findings:
    findings, settings = Findings(), config.annotations(dataset)
    experiments = [config.experiment(dataset, name) for name in config.compared(dataset)]
    findings.facts.append(f"Experiments: {', '.join(config.compared(dataset))}.")
    annotations, vocabulary, frame_bytes = None, None, 0
    if settings.format == "demo" and not settings.root.is_dir():
        findings.facts.append("The run renders this dataset's videos and labels.")
    else:
        setting = f"datasets.{dataset}.root"
        if _all_met(required_files(settings.format, settings.root, setting), findings):
            annotations, vocabulary = _read(settings, findings)
        if annotations:
            _check_labels(annotations, experiments, findings)
        with findings.noting():
            media_folders(settings.format, settings.root, setting)
            if annotations:
                skips = config.dataset(dataset).skip_unreadable
                frame_bytes = check_media(annotations.frames, settings.root, findings, skips=skips)

    detectors = {each.detector: config.proposals(dataset, each.detector) for each in experiments}
    usable = [
        name
        for name, proposals in detectors.items()
        if _all_met(config.detector_requirements(dataset, name), findings)
    ]
    _all_met(dict.fromkeys(_other_requirements(config, experiments)), findings)
    if any(config.matcher(each.matcher).backend == "tst" for each in experiments):
        from boxless.workflow.checks.localization import check_source

        check_source(config, dataset, findings)
    if vocabulary is None:
        return findings

    # Only now, so that a missing file is reported without waiting for torch.
    from boxless.workflow.checks.detectors import check_classes, check_imported
    from boxless.workflow.checks.disk import check_space, estimate_parts

    for name in usable:
        with findings.noting():
            labels = annotations.weak_labels if annotations else None
            check_classes(dataset, name, detectors[name], vocabulary, labels, findings)
        detector = detectors[name].detector
        if annotations and isinstance(detector, ImportedSettings):
            with findings.noting():
                check_imported(detector, annotations.frames, findings)
    if annotations:
        splits = annotations.frames["split"]
        backends = {name: proposals.detector for name, proposals in detectors.items()}
        counts = len(splits), int((splits == "test").sum())
        parts = estimate_parts(experiments, backends, vocabulary, *counts)
        check_space({"frames": frame_bytes, **parts}, Path("results", dataset), findings)
    return findings


def _all_met(requirements: Iterable[Requirement], findings: Findings) -> bool:
    before = len(findings.errors)
    for requirement in requirements:
        with findings.noting():
            requirement.check()
    return len(findings.errors) == before


def _other_requirements(config: Config, experiments: Sequence[Experiment]) -> Iterator[Requirement]:
    for experiment in experiments:
        yield from config.matcher(experiment.matcher).requirements(f"matchers.{experiment.matcher}")
        if config.matcher(experiment.matcher).backend == "tst":
            yield from wordnet_files(config.values.wordnet)
        if experiment.model.class_embeddings == "text_encoder":
            yield text_encoder(config.values.text_encoder)
        elif experiment.model.class_embeddings == "glove":
            yield glove_file(config.values.glove)


def _read(
    settings: AnnotationSettings, findings: Findings
) -> tuple[Annotations | None, Vocabulary | None]:
    """A labels.csv with faulty rows still has a vocabulary."""
    with findings.noting():
        try:
            annotations = read_annotations(settings, MEASURED_VIDEOS)
        except BoxlessError:
            if settings.format != "table":
                raise
            faults, vocabulary = row_faults(settings.root)
            if not faults:
                raise
            findings.errors.append(listing("Faulty rows", faults))
            return None, vocabulary
        return annotations, annotations.vocabulary
    return None, None


def _check_labels(
    annotations: Annotations, experiments: Sequence[Experiment], findings: Findings
) -> None:
    vocabulary = annotations.vocabulary
    findings.facts += [
        f"{split.capitalize()}: {videos:,} videos or pictures, {frames:,} frames."
        for split, videos, frames in annotations.summary.itertuples(index=False)
    ]
    findings.facts.append(
        f"Labels: {len(annotations.weak_labels):,} pairs, {len(vocabulary.classes)} classes, "
        f"{len(vocabulary.predicates)} predicates."
    )
    if len(reasons := annotations.exclusions["reason"].value_counts()):
        counts = [f"{count:,} × {reason}" for reason, count in reasons.items()]
        findings.facts.append("\n  ".join(["Left out:", *counts]))
    if annotations.weak_labels.empty:
        findings.errors.append("No label is in the training split, so there is nothing to learn.")
    if annotations.truth_test.empty:
        findings.warnings.append(
            "No test frame has boxes: training and prediction work, but there will be no recall."
        )
    if annotations.truth_train.empty:
        findings.errors += [
            f"{experiment.name} learns from true boxes, and no training frame has any."
            for experiment in experiments
            if experiment.supervised
        ]
