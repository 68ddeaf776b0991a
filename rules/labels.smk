rule partition:
    """Apply the thresholds to the evidence: P+ and P− on the labelled frames."""
    input:
        proposals=graphs.proposals,
        evidence=graphs.evidence,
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
        version=1,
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
        version=2,
    script:
        "../workflow_scripts/propagation.py"


rule pseudo_label_quality:
    """Audit the partition, and matching by class, against the true boxes."""
    input:
        partition=rules.partition.output.partition,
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
        version=1,
    script:
        "../workflow_scripts/pseudo_label_quality.py"
