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


rule features:
    """Describe one shard's boxes and unions with a backbone, in place of their detector."""
    input:
        proposals=rules.proposals.output.shard,
        pictures=rules.frames.output.pictures,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        shard=directory("results/{dataset}/proposals/{detector}/features/{backbone}/{shard}"),
    log:
        "results/{dataset}/logs/proposals/{detector}/features/{backbone}/{shard}.log",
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
        settings=graphs.feature_settings,
        outside=outside.of("features"),
        version=1,
    script:
        "../workflow_scripts/features.py"


rule true_boxes:
    """Describe the test split's true boxes, for PredCls and SGCls alone."""
    input:
        truth_test=rules.annotations.output.truth_test,
        learned=graphs.learned,
        pictures=rules.frames.output.pictures,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        shard=directory("results/{dataset}/proposals/{detector}/true_boxes/{backbone}/{shard}"),
    log:
        "results/{dataset}/logs/proposals/{detector}/true_boxes/{backbone}/{shard}.log",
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
        settings=graphs.feature_settings,
        outside=outside.of("true_boxes"),
        version=1,
    script:
        "../workflow_scripts/true_boxes.py"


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
