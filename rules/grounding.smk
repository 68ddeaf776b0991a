from boxless.workflow.stages.grounding import Grounding


rule grounding:
    """Store a matcher's evidence for every candidate. Thresholds act later."""
    input:
        unpack(inputs_of(Grounding)),
        weak_labels=rules.annotations.output.weak_labels,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        evidence="results/{dataset}/grounding/{detector}/{matcher}/{shard}/evidence.parquet",
        attention="results/{dataset}/grounding/{detector}/{matcher}/{shard}/attention.parquet",
    log:
        "results/{dataset}/logs/grounding/{detector}/{matcher}/{shard}.log",
    script:
        "../workflow_scripts/grounding.py"
