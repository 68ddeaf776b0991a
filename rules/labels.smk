from boxless.workflow.stages.labels import (
    AddedBoxes,
    Corrections,
    CorrectionsAudit,
    Partition,
    Propagation,
    PseudoLabelQuality,
)


rule corrections:
    """Read the user's table of corrections, in the dataset's own spellings."""
    input:
        unpack(inputs_of(Corrections)),
        weak_labels=rules.annotations.output.weak_labels,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/annotations/corrections.parquet",
    log:
        "results/{dataset}/logs/corrections.log",
    script:
        "../workflow_scripts/corrections.py"


rule added_boxes:
    """Describe the pairs that corrections call right, and that the detector did not propose."""
    input:
        unpack(inputs_of(AddedBoxes)),
        corrections=rules.corrections.output.table,
        weak_labels=rules.annotations.output.weak_labels,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        shard=directory("results/{dataset}/proposals/{detector}/added_boxes/{backbone}/all"),
    log:
        "results/{dataset}/logs/proposals/{detector}/added_boxes/{backbone}.log",
    script:
        "../workflow_scripts/added_boxes.py"


rule partition:
    """Apply the corrections and the thresholds: P+ and P− on the labelled frames."""
    input:
        unpack(inputs_of(Partition)),
        weak_labels=rules.annotations.output.weak_labels,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        partition="results/{dataset}/{experiment}/partition.parquet",
        decisions="results/{dataset}/{experiment}/decisions.parquet",
    log:
        "results/{dataset}/logs/{experiment}/partition.log",
    script:
        "../workflow_scripts/partition.py"


rule propagation:
    """Carry the matches to the other frames of each training video."""
    input:
        unpack(inputs_of(Propagation)),
        partition=rules.partition.output.partition,
        frames=rules.annotations.output.frames,
        rejections=rules.annotations.output.rejections,
        weak_labels=rules.annotations.output.weak_labels,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        pairs="results/{dataset}/{experiment}/training_pairs.parquet",
        exclusions="results/{dataset}/{experiment}/training_exclusions.parquet",
    log:
        "results/{dataset}/logs/{experiment}/propagation.log",
    script:
        "../workflow_scripts/propagation.py"


rule corrections_audit:
    """What each correction did, and the matcher's precision by the answers of a review."""
    input:
        unpack(inputs_of(CorrectionsAudit)),
        corrections=rules.corrections.output.table,
        partition=rules.partition.output.partition,
        weak_labels=rules.annotations.output.weak_labels,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        listing="results/{dataset}/{experiment}/applied_corrections.csv",
        precision="results/{dataset}/{experiment}/reviewed_precision.csv",
    log:
        "results/{dataset}/logs/{experiment}/corrections_audit.log",
    script:
        "../workflow_scripts/corrections_audit.py"


rule pseudo_label_quality:
    """Audit the partition, and matching by class, against the true boxes."""
    input:
        unpack(inputs_of(PseudoLabelQuality)),
        partition=rules.partition.output.partition,
        weak_labels=rules.annotations.output.weak_labels,
        truth_train=rules.annotations.output.truth_train,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/{experiment}/pseudo_label_quality.csv",
    log:
        "results/{dataset}/logs/{experiment}/pseudo_label_quality.log",
    script:
        "../workflow_scripts/pseudo_label_quality.py"
