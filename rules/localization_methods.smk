rule basic_mil:
    """Choose a box for each training label, with SVMs and the method's cues."""
    input:
        unpack(localization.own("images", "labels", "windows")),
        unpack(localization.mil_regions),
        unpack(localization.cues),
    output:
        boxes="results/{dataset}/{method}{repeat}/boxes.parquet",
    log:
        "results/{dataset}/logs/{method}{repeat}/basic_mil.log",
    wildcard_constraints:
        method=localization.BASIC,
    conda:
        ENVIRONMENT
    threads: data.threads
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
        gpu=needs.gpus,
        slurm_partition=needs.partition,
    params:
        settings=localization.settings("mil", "weights", "seed"),
        version=1,
    script:
        "../workflow_scripts/localization/basic_mil.py"


rule deep_mil:
    """Go on from Basic MIL's boxes with a Fast R-CNN, which is then the method's detector."""
    input:
        unpack(localization.own("classes", "images", "windows", "feature_maps")),
        unpack(localization.cues),
        boxes=localization.first_boxes,
    output:
        boxes="results/{dataset}/{method}{repeat}/boxes.parquet",
        detector=directory("results/{dataset}/{method}{repeat}/detector"),
    log:
        "results/{dataset}/logs/{method}{repeat}/deep_mil.log",
    wildcard_constraints:
        method=localization.DEEP,
    conda:
        ENVIRONMENT
    threads: data.threads
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
        gpu=needs.gpus,
        slurm_partition=needs.partition,
    params:
        settings=localization.settings("backbone", "fast_rcnn", "weights", "seed"),
        version=1,
    script:
        "../workflow_scripts/localization/deep_mil.py"


rule fast_rcnn:
    """Train the detector of a method that has none, on the boxes that it chose."""
    input:
        unpack(localization.own("classes", "images", "windows", "feature_maps")),
        boxes="results/{dataset}/{method}{repeat}/boxes.parquet",
    output:
        detector=directory("results/{dataset}/{method}{repeat}/detector"),
    log:
        "results/{dataset}/logs/{method}{repeat}/fast_rcnn.log",
    wildcard_constraints:
        method=localization.BASIC,
    conda:
        ENVIRONMENT
    threads: data.threads
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
        gpu=needs.gpus,
        slurm_partition=needs.partition,
    params:
        settings=localization.settings("backbone", "fast_rcnn", "seed"),
        version=1,
    script:
        "../workflow_scripts/localization/fast_rcnn.py"


rule detected_boxes:
    """Run a method's detector on the test split."""
    input:
        unpack(localization.own("images", "windows", "feature_maps")),
        detector="results/{dataset}/{method}{repeat}/detector",
    output:
        detections="results/{dataset}/{method}{repeat}/detections.parquet",
    log:
        "results/{dataset}/logs/{method}{repeat}/detections.log",
    conda:
        ENVIRONMENT
    threads: data.threads
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
        gpu=needs.gpus,
        slurm_partition=needs.partition,
    params:
        version=1,
    script:
        "../workflow_scripts/localization/detected_boxes.py"


rule chosen_boxes_coco:
    """A method's boxes on the training split, as COCO JSON."""
    input:
        unpack(localization.own("classes", "images")),
        boxes="results/{dataset}/{method}/boxes.parquet",
    output:
        coco="results/{dataset}/{method}/boxes.json",
    log:
        "results/{dataset}/logs/{method}/boxes_coco.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=localization.export_settings,
        version=1,
    script:
        "../workflow_scripts/localization/chosen_boxes_coco.py"
