from boxless.workflow.stages.localization_data import (
    FeatureMaps,
    ImageAnnotations,
    PatchFeatures,
    Regions,
    Windows,
)


rule render_scenes:
    """Render synthetic pictures: a target in VOC's layout, or a source in COCO panoptic's."""
    output:
        root=directory("results/{dataset}/localization/scenes"),
    log:
        "results/{dataset}/logs/localization/render_scenes.log",
    script:
        "../workflow_scripts/localization/render_scenes.py"


rule image_annotations:
    """Any dataset's tables, seen as pictures and the classes in each."""
    input:
        unpack(inputs_of(ImageAnnotations)),
    output:
        classes="results/{dataset}/localization/annotations/classes.parquet",
        images="results/{dataset}/localization/annotations/images.parquet",
        labels="results/{dataset}/localization/annotations/labels.parquet",
        exclusions="results/{dataset}/localization/annotations/exclusions.csv",
        summary="results/{dataset}/localization/annotations/summary.csv",
    log:
        "results/{dataset}/logs/localization/annotations.log",
    script:
        "../workflow_scripts/localization/annotations.py"


rule windows:
    """One shard's Edge Boxes proposals, with their objectness."""
    input:
        unpack(inputs_of(Windows)),
    output:
        shard=directory("results/{dataset}/localization/{localizer}/windows/{shard}"),
    log:
        "results/{dataset}/logs/localization/{localizer}/windows/{shard}.log",
    script:
        "../workflow_scripts/localization/windows.py"


rule feature_maps:
    """The one pass of the backbone over each of a shard's pictures."""
    input:
        unpack(inputs_of(FeatureMaps)),
    output:
        shard=directory("results/{dataset}/localization/{localizer}/feature_maps/{shard}"),
    log:
        "results/{dataset}/logs/localization/{localizer}/feature_maps/{shard}.log",
    script:
        "../workflow_scripts/localization/feature_maps.py"


rule patch_features:
    """How each patch of a shard's pictures looks, and what it means. CorLoc needs one split."""
    input:
        unpack(inputs_of(PatchFeatures)),
    output:
        shard=directory("results/{dataset}/localization/{localizer}/{split}_patches/{shard}"),
    log:
        "results/{dataset}/logs/localization/{localizer}/{split}_patches/{shard}.log",
    wildcard_constraints:
        split="train|test",
    script:
        "../workflow_scripts/localization/patch_features.py"


rule regions:
    """Pool a feature for every window of a shard's training pictures."""
    input:
        unpack(inputs_of(Regions)),
        windows=rules.windows.output.shard,
        feature_maps=rules.feature_maps.output.shard,
    output:
        shard=directory("results/{dataset}/localization/{localizer}/regions/{shard}"),
    log:
        "results/{dataset}/logs/localization/{localizer}/regions/{shard}.log",
    script:
        "../workflow_scripts/localization/regions.py"
