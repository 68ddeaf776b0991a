rule proposals:
    """Cache one shard's boxes, pairs and features."""
    input:
        pictures=rules.frames.output.pictures,
        # A corrupt video in any shard stops the run before detection starts.
        all_pictures=ancient(data.pictures),
        vocabulary=rules.annotations.output.vocabulary,
        learned=graphs.learned,
    output:
        shard=directory("results/{dataset}/proposals/{detector}/{shard}"),
    log:
        "results/{dataset}/logs/proposals/{detector}/{shard}.log",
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
        settings=graphs.proposal_settings,
        outside=outside.of("proposals"),
        version=1,
    script:
        "../workflow_scripts/proposals.py"


rule proposal_quality:
    """The detector's AP and AR on the test split, and the ceiling that it puts on recall."""
    input:
        proposals=graphs.proposals,
        truth_test=rules.annotations.output.truth_test,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/proposals/{detector}/proposal_quality.csv",
    log:
        "results/{dataset}/logs/proposals/{detector}/quality.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=1,
    script:
        "../workflow_scripts/proposal_quality.py"
