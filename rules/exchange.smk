from boxless.workflow.stages.exchange import PseudoLabels


rule pseudo_labels:
    """The matched boxes and their relations, as COCO JSON."""
    input:
        unpack(inputs_of(PseudoLabels)),
        partition=rules.partition.output.partition,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        coco="results/{dataset}/{experiment}/pseudo_labels.json",
    log:
        "results/{dataset}/logs/{experiment}/pseudo_labels.log",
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
        resamples="results/{dataset}/outside/{experiment}/recall_resamples.parquet",
    log:
        "results/{dataset}/logs/outside/{experiment}.log",
    script:
        "../workflow_scripts/outside_recall.py"
