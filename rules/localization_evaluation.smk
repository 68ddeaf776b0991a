# A target's true boxes reach the rules of this file and the report, and no others.


rule image_truth:
    """The dataset's true boxes, by image and class."""
    input:
        unpack(localization.files("classes", "images")),
        truth=localization.dataset_truth,
    output:
        truth="results/{dataset}/localization/annotations/truth.parquet",
    log:
        "results/{dataset}/logs/localization/truth.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=1,
    script:
        "../workflow_scripts/localization/truth.py"


rule corloc:
    """How often a method's box is right, by class."""
    input:
        unpack(localization.files("truth")),
        boxes=localization.of_each_seed("boxes.parquet"),
    output:
        table="results/{dataset}/{method}/corloc.csv",
    log:
        "results/{dataset}/logs/{method}/corloc.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=3,
    script:
        "../workflow_scripts/localization/corloc.py"


rule average_precision:
    """Of a method's detector on the test split, by class."""
    input:
        unpack(localization.files("classes", "images", "truth")),
        detections=localization.of_each_seed("detections.parquet"),
    output:
        table="results/{dataset}/{method}/map.csv",
    log:
        "results/{dataset}/logs/{method}/map.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=localization.metric,
        version=3,
    script:
        "../workflow_scripts/localization/average_precision.py"


rule window_recall:
    """The ceiling that the proposals put on CorLoc."""
    input:
        unpack(localization.files("images", "labels", "truth", "windows")),
    output:
        table="results/{dataset}/window_recall.csv",
    log:
        "results/{dataset}/logs/localization/window_recall.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=1,
    script:
        "../workflow_scripts/localization/window_recall.py"


rule ablation:
    """Basic MIL's CorLoc with each subset of label, contrast and area weighting."""
    input:
        unpack(localization.files("truth")),
        boxes=localization.ablation_boxes,
    output:
        table="results/{dataset}/ablation.csv",
    log:
        "results/{dataset}/logs/localization/ablation.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=localization.ablation_settings,
        version=1,
    script:
        "../workflow_scripts/localization/ablation.py"
