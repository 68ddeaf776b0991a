"""Whether some scene-graph experiments can run. No weights are loaded."""

from collections.abc import Sequence

from boxless.data.annotations import Annotations
from boxless.data.vocabulary import Vocabulary
from boxless.vision.detector import unreached_classes
from boxless.workflow.checks.disk import estimate_parts
from boxless.workflow.checks.findings import Findings
from boxless.workflow.config import Config
from boxless.workflow.experiments import SceneGraphExperiment
from boxless.workflow.job_components import embedding_requirements


def check_scene_graphs(
    config: Config,
    dataset: str,
    experiments: Sequence[SceneGraphExperiment],
    annotations: Annotations | None,
    vocabulary: Vocabulary | None,
    findings: Findings,
) -> None:
    detectors = {each.detector: config.proposals(dataset, each.detector) for each in experiments}
    usable = [n for n in detectors if findings.all_met(config.detector_requirements(dataset, n))]
    for each in experiments:
        findings.all_met(config.matcher(each.matcher).requirements(f"matchers.{each.matcher}"))
        findings.all_met(each.relation_model.requirements(f"relation_models.{each.backbone}"))
        findings.all_met(embedding_requirements(config, each.model.class_embeddings))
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
    if annotations is None:
        return
    if annotations.truth_test.empty:
        findings.warnings.append(
            "No test frame has boxes: training and prediction work, but there will be no recall."
        )
    splits, own = annotations.frames["split"], {n: p.detector for n, p in detectors.items()}
    counts = len(splits), int((splits == "test").sum())
    findings.disk.update(estimate_parts(experiments, own, vocabulary, *counts))
