"""Whether some scene-graph experiments can run. No weights are loaded."""

from collections.abc import Sequence

from boxless.config.configuration import Config
from boxless.config.experiments import SceneGraphExperiment
from boxless.data.annotations import Annotations
from boxless.detection.detector import unreached_classes
from boxless.vocabulary import Vocabulary
from boxless.workflow.checks.disk import estimate_parts
from boxless.workflow.checks.duration import estimate_duration
from boxless.workflow.checks.findings import Findings
from boxless.workflow.stages.grounding import Grounding
from boxless.workflow.stages.proposals import Features, Proposals
from boxless.workflow.stages.stage import Stage
from boxless.workflow.stages.training import ClassEmbeddings, Student


def check_scene_graphs(
    config: Config,
    dataset: str,
    experiments: Sequence[SceneGraphExperiment],
    annotations: Annotations | None,
    vocabulary: Vocabulary | None,
    findings: Findings,
) -> None:
    detectors = {each.detector: config.proposals(dataset, each.detector) for each in experiments}

    def is_met(stage: type[Stage], **wildcards: str) -> bool:
        return findings.all_met(stage(config, dataset, **wildcards).requirements())

    usable = [name for name in detectors if is_met(Proposals, detector=name)]
    for words in {each.words for each in experiments if each.words}:
        findings.all_met(words.requirements())
    for each in (each for each in experiments if each.is_trained):
        is_met(Grounding, matcher=each.matcher)
        if each.features:
            is_met(Features, backbone=each.features_folder)
        is_met(Student, experiment=each.name)
        is_met(ClassEmbeddings, kind=each.model.class_embeddings)
        if each.supervised and annotations and annotations.truth_train.empty:
            findings.errors.append(f"{each.name} learns from true boxes, and training has none.")
    if vocabulary is None:
        return
    labels = annotations.weak_labels if annotations else None
    for name in usable:
        with findings.noting():
            detector = detectors[name].detector
            reached = detector.reached_classes(vocabulary, detectors[name].synonyms)
            fault, is_fatal = unreached_classes(reached, vocabulary, dataset, labels)
            if fault:
                (findings.errors if is_fatal else findings.warnings).append(f"{name}: {fault}")
            if annotations:
                detector.check_frames(annotations.frames)
                detector.check_sizes(annotations.frames, config.annotations(dataset).root)
    if annotations is None:
        return
    if seconds := annotations.seconds_outside_spans:
        findings.facts.append(
            f'{seconds:,.1f} seconds of training video lie outside every span, and teach "not '
            'happening". If a video is only partly labelled, write yes in a column partly_labelled '
            f"of labels.csv. For all videos, set datasets.{dataset}.partly_labelled to true."
        )
    if annotations.truth_test.empty:
        findings.warnings.append(
            "No test frame has boxes: training and prediction work, but there will be no recall."
        )
    splits, own = annotations.frames["split"], {n: p.detector for n, p in detectors.items()}
    counts = len(splits), int((splits == "test").sum())
    findings.disk.update(estimate_parts(experiments, own, vocabulary, *counts))
    if not findings.errors:
        findings.facts.append(estimate_duration(config, dataset, experiments, annotations))
