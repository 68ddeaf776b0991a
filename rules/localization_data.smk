

rule render_scenes:
    """Render synthetic pictures: a target in VOC's layout, or a source in COCO panoptic's."""
    output:
        root=directory("results/{dataset}/localization/scenes"),
    log:
        "results/{dataset}/logs/localization/render_scenes.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=localization.scene_settings,
        version=1,
    script:
        "../workflow_scripts/localization/render_scenes.py"


rule image_annotations:
    """Any dataset's tables, seen as pictures and the classes in each."""
    input:
        unpack(localization.dataset_tables),
    output:
        classes="results/{dataset}/localization/annotations/classes.parquet",
        images="results/{dataset}/localization/annotations/images.parquet",
        labels="results/{dataset}/localization/annotations/labels.parquet",
        exclusions="results/{dataset}/localization/annotations/exclusions.csv",
        summary="results/{dataset}/localization/annotations/summary.csv",
    log:
        "results/{dataset}/logs/localization/annotations.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=2,
    script:
        "../workflow_scripts/localization/annotations.py"


rule windows:
    """One shard's Edge Boxes proposals, with their objectness."""
    input:
        unpack(localization.files("images")),
    output:
        shard=directory("results/{dataset}/localization/{localizer}/windows/{shard}"),
    log:
        "results/{dataset}/logs/localization/{localizer}/windows/{shard}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=localization.settings("windows"),
        outside=outside.of("windows"),
        version=1,
    script:
        "../workflow_scripts/localization/windows.py"


rule feature_maps:
    """The one pass of the backbone over each of a shard's pictures."""
    input:
        unpack(localization.files("images")),
    output:
        shard=directory("results/{dataset}/localization/{localizer}/feature_maps/{shard}"),
    log:
        "results/{dataset}/logs/localization/{localizer}/feature_maps/{shard}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads
    resources:
        real_cores=needs.threads,
        mem_mb=needs.memory,
        runtime=needs.minutes,
        gpu=needs.gpus,
        slurm_partition=needs.partition,
    params:
        settings=localization.settings("backbone"),
        outside=outside.of("feature_maps"),
        version=1,
    script:
        "../workflow_scripts/localization/feature_maps.py"


rule patch_features:
    """How each patch of a shard's pictures looks, and what it means. CorLoc needs one split."""
    input:
        unpack(localization.files("images")),
    output:
        shard=directory("results/{dataset}/localization/{localizer}/{split}_patches/{shard}"),
    log:
        "results/{dataset}/logs/localization/{localizer}/{split}_patches/{shard}.log",
    wildcard_constraints:
        split="train|test",
    conda:
        ENVIRONMENT
    threads: needs.threads
    resources:
        real_cores=needs.threads,
        mem_mb=needs.memory,
        runtime=needs.minutes,
        gpu=needs.gpus,
        slurm_partition=needs.partition,
    params:
        settings=localization.settings("patches"),
        outside=outside.of("patch_features"),
        version=1,
    script:
        "../workflow_scripts/localization/patch_features.py"


rule regions:
    """Pool a feature for every window of a shard's training pictures."""
    input:
        unpack(localization.files("images")),
        windows=rules.windows.output.shard,
        feature_maps=rules.feature_maps.output.shard,
    output:
        shard=directory("results/{dataset}/localization/{localizer}/regions/{shard}"),
    log:
        "results/{dataset}/logs/localization/{localizer}/regions/{shard}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads
    resources:
        real_cores=needs.threads,
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=1,
    script:
        "../workflow_scripts/localization/regions.py"
