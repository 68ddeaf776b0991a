from boxless.workflow.stages.localization_transfer import (
    Cooccurrence,
    DetectorCues,
    ScoreParameters,
    Segmenter,
    Similarity,
    SourceDetector,
    TransferCues,
    VocabularySimilarity,
)


# The first four rules learn from a source, and they alone may train on true boxes or masks.
rule segmenter:
    """Train the segmenter of things and stuff, and give its IoU on the validation split."""
    input:
        unpack(inputs_of(Segmenter)),
    output:
        segmenter=directory("results/{dataset}/localization/{localizer}/segmenter"),
        iou="results/{dataset}/localization/{localizer}/segmenter_iou.csv",
    log:
        "results/{dataset}/logs/localization/{localizer}/segmenter.log",
    script:
        "../workflow_scripts/localization/segmenter.py"


rule cooccurrence:
    """How often each stuff is in a training image of each thing."""
    input:
        unpack(inputs_of(Cooccurrence)),
    output:
        table="results/{dataset}/localization/cooccurrence.parquet",
    log:
        "results/{dataset}/logs/localization/cooccurrence.log",
    script:
        "../workflow_scripts/localization/cooccurrence.py"


rule score_parameters:
    """Learn the window score's parameters on the validation split."""
    input:
        unpack(inputs_of(ScoreParameters)),
    output:
        parameters="results/{dataset}/localization/{localizer}/{measure}/parameters.json",
        search="results/{dataset}/localization/{localizer}/{measure}/parameter_search.csv",
    log:
        "results/{dataset}/logs/localization/{localizer}/{measure}/parameters.log",
    script:
        "../workflow_scripts/localization/score_parameters.py"


rule source_detector:
    """Train a Fast R-CNN on the source's things, for direct transfer."""
    input:
        unpack(inputs_of(SourceDetector)),
        boxes="results/{dataset}/localization/annotations/truth.parquet",
    output:
        detector=directory("results/{dataset}/localization/{localizer}/detector"),
    log:
        "results/{dataset}/logs/localization/{localizer}/detector.log",
    script:
        "../workflow_scripts/localization/fast_rcnn.py"


rule similarity:
    """How like each of the source's things each target class is."""
    input:
        unpack(inputs_of(Similarity)),
    output:
        table="results/{dataset}/localization/{localizer}/{measure}/similarity.parquet",
    log:
        "results/{dataset}/logs/localization/{localizer}/{measure}/similarity.log",
    script:
        "../workflow_scripts/localization/similarity.py"


rule vocabulary_similarity:
    """The same by WordNet for the classes of a scene-graph dataset, for the matcher tst."""
    input:
        unpack(inputs_of(VocabularySimilarity)),
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/localization/vocabulary_similarity.parquet",
    log:
        "results/{dataset}/logs/localization/vocabulary_similarity.log",
    script:
        "../workflow_scripts/localization/vocabulary_similarity.py"


rule transfer_cues:
    """Label, contrast and area weighting of every window, for each training label."""
    input:
        unpack(inputs_of(TransferCues)),
    output:
        cues=directory("results/{dataset}/localization/{localizer}/{measure}/transfer_cues"),
    log:
        "results/{dataset}/logs/localization/{localizer}/{measure}/transfer_cues.log",
    script:
        "../workflow_scripts/localization/transfer_cues.py"


rule detector_cues:
    """What the detectors of the nearest source things say of every window."""
    input:
        unpack(inputs_of(DetectorCues)),
    output:
        cues=directory("results/{dataset}/localization/{localizer}/{measure}/detector_cues"),
    log:
        "results/{dataset}/logs/localization/{localizer}/{measure}/detector_cues.log",
    script:
        "../workflow_scripts/localization/detector_cues.py"
