rule grounding:
    """Store a matcher's evidence for every candidate. Thresholds act later."""
    input:
        unpack(graphs.grounding_inputs),
        weak_labels=rules.annotations.output.weak_labels,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        evidence="results/{dataset}/grounding/{detector}/{matcher}/{shard}/evidence.parquet",
        attention="results/{dataset}/grounding/{detector}/{matcher}/{shard}/attention.parquet",
    log:
        "results/{dataset}/logs/grounding/{detector}/{matcher}/{shard}.log",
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
        settings=graphs.matcher_settings,
        outside=outside.of("grounding"),
        version=1,
    script:
        "../workflow_scripts/grounding.py"
