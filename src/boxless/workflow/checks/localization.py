"""Whether some methods of localization, or a matcher that reads its stages, can run."""

from collections.abc import Sequence

from boxless.data.annotations import Annotations
from boxless.localization.image_set import image_labels, taught_classes
from boxless.localization.settings import wordnet_files
from boxless.localization.source.relations import semantic_similarity
from boxless.localization.source.wordnet import WordNet
from boxless.workflow.checks.findings import Findings
from boxless.workflow.config import Config
from boxless.workflow.experiments import LocalizationExperiment

CHANNELS, PATCH = 384, 14  # of dinov2-small, for the estimate of disk space


def check_localization(
    config: Config,
    dataset: str,
    methods: Sequence[LocalizationExperiment],
    stages: Sequence[str],
    own: Annotations | None,
    source: Annotations | None,
    findings: Findings,
) -> None:
    for name in {each.localizer_name for each in methods} or [config.localizer_name(dataset)]:
        localizer = config.localizer(name)
        findings.all_met(localizer.backbone.requirements(f"localizers.{name}.backbone"))
    for each in methods:
        findings.all_met(each.method.requirements(f"methods.{each.name}"))
    folder, is_semantic = config.values.wordnet, any(stage.startswith("sem/") for stage in stages)
    if is_semantic and findings.all_met(wordnet_files(folder)) and own and source:
        with findings.noting():
            classes, things = own.vocabulary.object_classes, source.vocabulary.object_classes
            semantic_similarity(classes, things, WordNet(folder), config.dataset(dataset).synonyms)
    if not (own and methods):
        return

    for split, truth, figure in (
        ("train", own.truth_train, "CorLoc"),
        ("test", own.truth_test, "AP"),
    ):
        if truth.empty:
            findings.warnings.append(f"No {split} image has boxes: there will be no {figure}.")
    labels, training = image_labels(own.weak_labels), int(own.frames["labelled"].sum())
    with findings.noting():
        taught = taught_classes(own.vocabulary, labels, training)["class_name"]
        counts = labels["class_name"].value_counts().reindex(taught)
        everywhere = ", ".join(counts.index[counts == training])
        if everywhere and any(each.method.needs_negatives for each in methods):
            findings.errors.append(
                f"Every training image holds: {everywhere}. MIL needs some that do not. "
                "Add images of another class."
            )

    images = (
        training + (own.frames["split"] == "test").sum() + (len(source.frames) if source else 0)
    )
    cells = 2 * (localizer.backbone.side // PATCH) ** 2  # of the trunk and of the map
    findings.disk["feature maps"] = images * cells * 2 * CHANNELS  # in half precision
    findings.disk["regions"] = training * localizer.windows.count * 2 * CHANNELS
