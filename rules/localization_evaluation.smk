from boxless.workflow.stages.localization_evaluation import (
    Ablation,
    AveragePrecision,
    Corloc,
    ImageTruth,
    WindowRecall,
)

# A target's true boxes reach the rules of this file and the report, and no others.


rule image_truth:
    """The dataset's true boxes, by image and class."""
    input:
        unpack(inputs_of(ImageTruth)),
    output:
        truth="results/{dataset}/localization/annotations/truth.parquet",
    log:
        "results/{dataset}/logs/localization/truth.log",
    script:
        "../workflow_scripts/localization/truth.py"


rule corloc:
    """How often a method's box is right, by class."""
    input:
        unpack(inputs_of(Corloc)),
    output:
        table="results/{dataset}/{method}/corloc.csv",
        resamples="results/{dataset}/{method}/corloc_resamples.parquet",
    log:
        "results/{dataset}/logs/{method}/corloc.log",
    script:
        "../workflow_scripts/localization/corloc.py"


rule average_precision:
    """Of a method's detector on the test split, by class."""
    input:
        unpack(inputs_of(AveragePrecision)),
    output:
        table="results/{dataset}/{method}/map.csv",
    log:
        "results/{dataset}/logs/{method}/map.log",
    script:
        "../workflow_scripts/localization/average_precision.py"


rule window_recall:
    """The ceiling that the proposals put on CorLoc."""
    input:
        unpack(inputs_of(WindowRecall)),
    output:
        table="results/{dataset}/window_recall.csv",
    log:
        "results/{dataset}/logs/localization/window_recall.log",
    script:
        "../workflow_scripts/localization/window_recall.py"


rule ablation:
    """Basic MIL's CorLoc with each subset of label, contrast and area weighting."""
    input:
        unpack(inputs_of(Ablation)),
    output:
        table="results/{dataset}/ablation.csv",
    log:
        "results/{dataset}/logs/localization/ablation.log",
    script:
        "../workflow_scripts/localization/ablation.py"
