"""Every check of a localization target and its source, or of a source alone."""

from collections.abc import Sequence
from pathlib import Path

from boxless.data.registry import RENDERED_FORMATS, SOURCE_FORMATS, media_folders, required_files
from boxless.localization.image_set import ImageSet, read_image_set
from boxless.localization.settings import METHODS, Localizer, wordnet_files
from boxless.localization.source.relations import semantic_similarity
from boxless.localization.source.wordnet import WordNet
from boxless.localization.tables import boxes_of, class_names, images_of
from boxless.workflow.checks.findings import Findings, listing
from boxless.workflow.config import Config

CHANNELS, PATCH = 384, 14  # of dinov2-small, for the estimate of disk space


def check_localization(config: Config, dataset: str) -> Findings:
    findings = Findings()
    own = _read(config, dataset, findings)
    if config.dataset(dataset).format in SOURCE_FORMATS:
        return findings
    methods, name = config.methods(dataset), config.localizer_name(dataset)
    findings.facts.append(f"Methods: {', '.join(methods)}.")
    source = check_source(config, dataset, findings)
    if any("sem" in (METHODS[method].transfer, METHODS[method].detectors) for method in methods):
        with findings.noting():
            for file in wordnet_files(config.values.wordnet):
                file.check()
            if own and source:
                classes, things = class_names(own.labels), class_names(source.labels)
                wordnet = WordNet(config.values.wordnet)
                semantic_similarity(classes, things, wordnet, config.dataset(dataset).synonyms)
    if own:
        _check_labels(own, methods, findings)
        from boxless.workflow.checks.disk import check_space

        parts = _cache_bytes(config.localizer(name), own, source)
        check_space(parts, Path("results", dataset), findings, "the localizer's windows.count")
    return findings


def check_source(config: Config, dataset: str, findings: Findings) -> ImageSet | None:
    """The source of `dataset` if it can be read, and the backbone that is to describe it."""
    name, source = config.localizer_name(dataset), None
    with findings.noting():
        source = _read(config, config.source(dataset), findings)
    with findings.noting():
        for model in config.localizer(name).backbone.requirements(f"localizers.{name}.backbone"):
            model.check()
    return source


def _read(config: Config, dataset: str, findings: Findings) -> ImageSet | None:
    settings, setting = config.image_set(dataset), f"datasets.{dataset}.root"
    if settings.format in RENDERED_FORMATS:
        return None
    errors = len(findings.errors)
    for file in required_files(settings.format, settings.root, setting):
        with findings.noting():
            file.check()
    with findings.noting():
        media_folders(settings.format, settings.root, setting)
        if len(findings.errors) == errors:
            found = read_image_set(settings)
            counts = (f"{count:,} {split} images" for split, count in found.summary.to_numpy())
            findings.facts.append(f"{dataset}: {', '.join(counts)}, {len(found.classes)} classes.")
            if len(reasons := found.exclusions["reason"].value_counts()):
                counted = [f"{count:,} × {reason}" for reason, count in reasons.items()]
                findings.facts.append(listing("Reasons for leaving images out", counted))
            return found
    return None


def _check_labels(target: ImageSet, methods: Sequence[str], findings: Findings) -> None:
    for split, figure in {"train": "CorLoc", "test": "AP"}.items():
        if boxes_of(target.truth, target.images, split).empty:
            findings.warnings.append(f"No {split} image has boxes: there will be no {figure}.")
    counts = target.labels["class_name"].value_counts()
    everywhere = sorted(counts.index[counts == len(images_of(target.images, "train"))])
    if everywhere and any(METHODS[method].learns for method in methods):
        findings.errors.append(
            f"Every training image holds: {', '.join(everywhere)}. MIL needs some that do not. "
            "Add images of another class."
        )


def _cache_bytes(localizer: Localizer, own: ImageSet, source: ImageSet | None) -> dict[str, float]:
    vector = 2 * CHANNELS  # in half precision
    images = len(own.images) + (len(source.images) if source else 0)
    cells = 2 * (localizer.backbone.side // PATCH) ** 2  # of the trunk and of the map
    return {
        "feature maps": images * cells * vector,
        "regions": (own.images["split"] == "train").sum() * localizer.windows.count * vector,
    }
