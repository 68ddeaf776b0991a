rule basic_mil:
    """Choose a box for each training label, by Basic MIL or any method with no detector."""
    input:
        unpack(localization.method_files),
    output:
        boxes="results/{dataset}/{method}{repeat}/boxes.parquet",
    log:
        "results/{dataset}/logs/{method}{repeat}/basic_mil.log",
    wildcard_constraints:
        method=BASIC,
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
        settings=localization.method_settings,
        outside=outside.of("basic_mil"),
        version=1,
    script:
        "../workflow_scripts/localization/method.py"


rule deep_mil:
    """The same by a method that trains a detector as it goes, as Deep MIL does."""
    input:
        unpack(localization.method_files),
    output:
        boxes="results/{dataset}/{method}{repeat}/boxes.parquet",
        detector=directory("results/{dataset}/{method}{repeat}/detector"),
    log:
        "results/{dataset}/logs/{method}{repeat}/deep_mil.log",
    wildcard_constraints:
        method=DEEP,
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
        settings=localization.method_settings,
        outside=outside.of("deep_mil"),
        version=1,
    script:
        "../workflow_scripts/localization/method.py"


rule fast_rcnn:
    """Train the detector of a method that has none, on the boxes that it chose."""
    input:
        unpack(localization.files("classes", "images", "labels", "windows", "feature_maps")),
        boxes="results/{dataset}/{method}{repeat}/boxes.parquet",
    output:
        detector=directory("results/{dataset}/{method}{repeat}/detector"),
    log:
        "results/{dataset}/logs/{method}{repeat}/fast_rcnn.log",
    wildcard_constraints:
        method=BASIC,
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
        settings=localization.settings("backbone", "fast_rcnn", "seed"),
        version=1,
    script:
        "../workflow_scripts/localization/fast_rcnn.py"


rule detected_boxes:
    """Run a method's detector on the test split."""
    input:
        unpack(localization.detector_files),
        detector="results/{dataset}/{method}{repeat}/detector",
    output:
        detections="results/{dataset}/{method}{repeat}/detections.parquet",
    log:
        "results/{dataset}/logs/{method}{repeat}/detections.log",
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
        version=1,
    script:
        "../workflow_scripts/localization/detected_boxes.py"


rule chosen_boxes_coco:
    """A method's boxes on the training split, as COCO JSON."""
    input:
        unpack(localization.files("classes", "images")),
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
