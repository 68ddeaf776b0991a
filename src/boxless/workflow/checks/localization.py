"""Whether some methods of localization, or a matcher that reads its stages, can run."""

from collections.abc import Sequence

from boxless.config.configuration import Config
from boxless.config.experiments import LocalizationExperiment
from boxless.data.annotations import Annotations
from boxless.detection.synonyms import by_class
from boxless.localization.image_set import image_labels, taught_classes
from boxless.localization.settings import uses_source, wordnet_files
from boxless.localization.source.relations import semantic_similarity
from boxless.localization.source.wordnet import WordNet
from boxless.localization.tables import class_names, positives, require_negatives
from boxless.workflow.checks.findings import Findings
from boxless.workflow.stages.localization_data import FeatureMaps, PatchFeatures
from boxless.workflow.stages.localization_methods import BasicMil

CHANNELS, PATCH = 384, 14  # of dinov2-small, for the estimate of disk space
MEANINGS = 14 * 14 * 768  # of siglip-base


def check_localization(
    config: Config,
    dataset: str,
    methods: Sequence[LocalizationExperiment],
    stages: Sequence[str],
    own: Annotations | None,
    source: Annotations | None,
    findings: Findings,
) -> None:
    patched = {e.localizer_name for e in methods if "train_patches" in config.stages(e)}
    windowed = {e.localizer_name for e in methods if "train_patches" not in config.stages(e)}
    for name in sorted(patched):
        findings.all_met(PatchFeatures(config, dataset, localizer=name).requirements())
    for name in sorted(windowed) if methods else [config.localizer_name(dataset)]:
        findings.all_met(FeatureMaps(config, dataset, localizer=name).requirements())
    for each in methods:
        findings.all_met(BasicMil(config, dataset, method=each.name).requirements())
    folder, synonyms = config.values.wordnet, config.dataset(dataset).synonyms
    semantic = {stage for stage in stages if stage.startswith("sem/")}
    has_wordnet = bool(semantic) and findings.all_met(wordnet_files(folder))
    things = source.vocabulary.object_classes if source and has_wordnet else ()
    if own and things and "sem/vocabulary_similarity" in semantic:
        with findings.noting():
            semantic_similarity(own.vocabulary.classes, things, WordNet(folder), synonyms)
    if not (own and methods):
        return

    labels, training = image_labels(own.weak_labels), int(own.frames["labelled"].sum())
    with findings.noting():
        taught = taught_classes(own.vocabulary, labels, training)["class_name"]
        labels = labels[labels["class_name"].isin(taught)]
        classes = class_names(positives(labels))
        read = [stage for each in methods for stage in config.stages(each)]
        if things and semantic.intersection(read):
            with findings.noting():
                semantic_similarity(classes, things, WordNet(folder), synonyms)
        elif uses_source(read):
            by_class(synonyms, classes, strict=False)
        if any(each.method.needs_negatives for each in methods):
            require_negatives(labels, training)

    images = (
        training + (own.frames["split"] == "test").sum() + (len(source.frames) if source else 0)
    )
    for patches in (config.localizer(name).patches for name in patched):
        halves = (patches.side // PATCH) ** 2 * CHANNELS + (MEANINGS if patches.names else 0)
        findings.disk["patches"] += images * halves * 2
    for localizer in map(config.localizer, windowed):
        cells = 2 * (localizer.backbone.side // PATCH) ** 2  # of the trunk and of the map
        findings.disk["feature maps"] += images * cells * 2 * CHANNELS  # in half precision
        findings.disk["regions"] += training * localizer.windows.count * 2 * CHANNELS
