# The first four rules learn from a source, and they alone may train on true boxes or masks.
rule segmenter:
    """Train the segmenter of things and stuff, and give its IoU on the validation split."""
    input:
        unpack(localization.files("classes", "images", "masks", "feature_maps")),
    output:
        segmenter=directory("results/{dataset}/localization/{localizer}/segmenter"),
        iou="results/{dataset}/localization/{localizer}/segmenter_iou.csv",
    log:
        "results/{dataset}/logs/localization/{localizer}/segmenter.log",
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
        settings=localization.settings("backbone", "segmenter", "seed"),
        version=1,
    script:
        "../workflow_scripts/localization/segmenter.py"


rule cooccurrence:
    """How often each stuff is in a training image of each thing."""
    input:
        unpack(localization.files("classes", "images", "masks")),
    output:
        table="results/{dataset}/localization/cooccurrence.parquet",
    log:
        "results/{dataset}/logs/localization/cooccurrence.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=1,
    script:
        "../workflow_scripts/localization/cooccurrence.py"


rule score_parameters:
    """Learn the window score's parameters on the validation split."""
    input:
        unpack(
            localization.files("classes", "images", "labels", "truth", "windows", "feature_maps")
        ),
        unpack(localization.files("segmenter", "cooccurrence")),
        wordnet=localization.wordnet,
    output:
        parameters="results/{dataset}/localization/{localizer}/{measure}/parameters.json",
        search="results/{dataset}/localization/{localizer}/{measure}/parameter_search.csv",
    log:
        "results/{dataset}/logs/localization/{localizer}/{measure}/parameters.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=localization.settings("transfer"),
        outside=outside.of("score_parameters"),
        version=2,
    script:
        "../workflow_scripts/localization/score_parameters.py"


rule source_detector:
    """Train a Fast R-CNN on the source's things, for direct transfer."""
    input:
        unpack(localization.files("classes", "images", "labels", "windows", "feature_maps")),
        boxes="results/{dataset}/localization/annotations/truth.parquet",
    output:
        detector=directory("results/{dataset}/localization/{localizer}/detector"),
    log:
        "results/{dataset}/logs/localization/{localizer}/detector.log",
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


rule similarity:
    """How like each of the source's things each target class is."""
    input:
        unpack(localization.files("labels")),
        unpack(localization.files("source_labels")),
        unpack(localization.similarity_features),
        wordnet=localization.wordnet,
    output:
        table="results/{dataset}/localization/{localizer}/{measure}/similarity.parquet",
    log:
        "results/{dataset}/logs/localization/{localizer}/{measure}/similarity.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=localization.synonyms,
        outside=outside.of("similarity"),
        version=1,
    script:
        "../workflow_scripts/localization/similarity.py"


rule vocabulary_similarity:
    """The same by WordNet for the classes of a scene-graph dataset, for the matcher tst."""
    input:
        unpack(localization.files("source_labels")),
        vocabulary=rules.annotations.output.vocabulary,
        wordnet=localization.wordnet,
    output:
        table="results/{dataset}/localization/vocabulary_similarity.parquet",
    log:
        "results/{dataset}/logs/localization/vocabulary_similarity.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=localization.synonyms,
        outside=outside.of("vocabulary_similarity"),
        version=1,
    script:
        "../workflow_scripts/localization/vocabulary_similarity.py"


rule transfer_cues:
    """Label, contrast and area weighting of every window, for each training label."""
    input:
        unpack(localization.files("labels", "windows", "feature_maps", "similarity")),
        unpack(localization.files(*source_model_stages(""))),
    output:
        cues=directory("results/{dataset}/localization/{localizer}/{measure}/transfer_cues"),
    log:
        "results/{dataset}/logs/localization/{localizer}/{measure}/transfer_cues.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=2,
    script:
        "../workflow_scripts/localization/transfer_cues.py"


rule detector_cues:
    """What the detectors of the nearest source things say of every window."""
    input:
        unpack(localization.files("labels", "windows", "feature_maps", "similarity")),
        unpack(localization.files("source_classes", "source_detector", "source_cooccurrence")),
    output:
        cues=directory("results/{dataset}/localization/{localizer}/{measure}/detector_cues"),
    log:
        "results/{dataset}/logs/localization/{localizer}/{measure}/detector_cues.log",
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
        "../workflow_scripts/localization/detector_cues.py"
