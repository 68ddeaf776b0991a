rule pseudo_labels:
    """The matched boxes and their relations, as COCO JSON."""
    input:
        partition=rules.partition.output.partition,
        pictures=data.pictures,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        coco="results/{dataset}/{experiment}/pseudo_labels.json",
    log:
        "results/{dataset}/logs/{experiment}/pseudo_labels.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=1,
    script:
        "../workflow_scripts/pseudo_labels.py"


rule outside_recall:
    """Score again, when the truth changes, the triplets that `boxless score` has stored."""
    input:
        triplets="results/{dataset}/outside/{experiment}/triplets.parquet",
        truth_test=rules.annotations.output.truth_test,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        recall="results/{dataset}/outside/{experiment}/recall.csv",
    log:
        "results/{dataset}/logs/outside/{experiment}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=1,
    script:
        "../workflow_scripts/outside_recall.py"
