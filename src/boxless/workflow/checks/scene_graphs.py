"""Whether some scene-graph experiments can run. No weights are loaded."""

from collections.abc import Sequence

from boxless.data.annotations import Annotations
from boxless.data.vocabulary import Vocabulary
from boxless.vision.detector import unreached_classes
from boxless.workflow.checks.disk import estimate_parts
from boxless.workflow.checks.findings import Findings
from boxless.workflow.config import Config
from boxless.workflow.experiments import SceneGraphExperiment
from boxless.workflow.job_components import requirements_of


def check_scene_graphs(
    config: Config,
    dataset: str,
    experiments: Sequence[SceneGraphExperiment],
    annotations: Annotations | None,
    vocabulary: Vocabulary | None,
    findings: Findings,
) -> None:
    detectors = {each.detector: config.proposals(dataset, each.detector) for each in experiments}

    def is_met(rule: str, **names: str) -> bool:
        return findings.all_met(requirements_of(config, rule, dataset=dataset, **names))

    usable = [name for name in detectors if is_met("proposals", detector=name)]
    for each in experiments:
        is_met("grounding", matcher=each.matcher)
        if each.features:
            is_met("features", backbone=each.features_folder)
        is_met("student", experiment=each.name)
        is_met("class_embeddings", kind=each.model.class_embeddings)
        if each.supervised and annotations and annotations.truth_train.empty:
            findings.errors.append(f"{each.name} learns from true boxes, and training has none.")
    if vocabulary is None:
        return
    for name in usable:
        with findings.noting():
            labels, detector = (
                annotations.weak_labels if annotations else None,
                detectors[name].detector,
            )
            reached = detector.reached_classes(vocabulary, detectors[name].synonyms)
            fault, is_fatal = unreached_classes(reached, vocabulary, dataset, labels)
            if fault:
                (findings.errors if is_fatal else findings.warnings).append(f"{name}: {fault}")
            if annotations:
                detector.check_frames(annotations.frames)
                detector.check_sizes(annotations.frames, config.annotations(dataset).root)
    if annotations is None:
        return
    if annotations.truth_test.empty:
        findings.warnings.append(
            "No test frame has boxes: training and prediction work, but there will be no recall."
        )
    splits, own = annotations.frames["split"], {n: p.detector for n, p in detectors.items()}
    counts = len(splits), int((splits == "test").sum())
    findings.disk.update(estimate_parts(experiments, own, vocabulary, *counts))
