from boxless.workflow.correction_plan import CorrectionPlan

corrected = CorrectionPlan(settings)


rule corrections:
    """Read the user's table of corrections, in the dataset's own spellings."""
    input:
        sheet=corrected.sheet,
        downloads=corrected.downloads,
        weak_labels=rules.annotations.output.weak_labels,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/annotations/corrections.parquet",
    log:
        "results/{dataset}/logs/corrections.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=corrected.sheet_settings,
        version=2,
    script:
        "../workflow_scripts/corrections.py"


rule partition:
    """Apply the corrections and the thresholds: P+ and P− on the labelled frames."""
    input:
        proposals=graphs.proposals,
        evidence=graphs.evidence,
        corrections=corrected.table,
        truth=graphs.truth_if_supervised,
        weak_labels=rules.annotations.output.weak_labels,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        partition="results/{dataset}/{experiment}/partition.parquet",
        decisions="results/{dataset}/{experiment}/decisions.parquet",
    log:
        "results/{dataset}/logs/{experiment}/partition.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=graphs.decision_settings,
        version=2,
    script:
        "../workflow_scripts/partition.py"


rule propagation:
    """Carry the matches to the other frames of each training video."""
    input:
        partition=rules.partition.output.partition,
        proposals=graphs.proposals,
        truth=graphs.truth_if_supervised,
        frames=rules.annotations.output.frames,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        pairs="results/{dataset}/{experiment}/training_pairs.parquet",
        exclusions="results/{dataset}/{experiment}/training_exclusions.parquet",
    log:
        "results/{dataset}/logs/{experiment}/propagation.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=3,
    script:
        "../workflow_scripts/propagation.py"


rule corrections_audit:
    """What each correction did, and the matcher's precision by the answers of a review."""
    input:
        corrections=corrected.audited_table,
        partition=rules.partition.output.partition,
        evidence=graphs.evidence,
        weak_labels=rules.annotations.output.weak_labels,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        listing="results/{dataset}/{experiment}/applied_corrections.csv",
        precision="results/{dataset}/{experiment}/reviewed_precision.csv",
    log:
        "results/{dataset}/logs/{experiment}/corrections_audit.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=graphs.decision_settings,
        version=2,
    script:
        "../workflow_scripts/corrections_audit.py"


rule pseudo_label_quality:
    """Audit the partition, and matching by class, against the true boxes."""
    input:
        partition=rules.partition.output.partition,
        corrections=corrected.listing,
        weak_labels=rules.annotations.output.weak_labels,
        truth_train=rules.annotations.output.truth_train,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/{experiment}/pseudo_label_quality.csv",
    log:
        "results/{dataset}/logs/{experiment}/pseudo_label_quality.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=graphs.matcher_name,
        version=2,
    script:
        "../workflow_scripts/pseudo_label_quality.py"
