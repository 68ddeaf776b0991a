GIVEN = "(/predcls|/sgcls)?"


rule class_embeddings:
    """Embed the class names."""
    input:
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/embeddings/{kind}.parquet",
    log:
        "results/{dataset}/logs/embeddings/{kind}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=graphs.embedding_settings,
        outside=outside.of("class_embeddings"),
        version=1,
    script:
        "../workflow_scripts/class_embeddings.py"


rule teacher:
    """Train on the labelled frames alone."""
    input:
        partition=rules.partition.output.partition,
        proposals=graphs.features,
        learned=graphs.learned,
        holdout=graphs.holdout,
        embeddings=graphs.class_embeddings,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        model=directory("results/{dataset}/{experiment}{repeat}/teacher"),
        losses="results/{dataset}/{experiment}{repeat}/teacher_losses.csv",
    log:
        "results/{dataset}/logs/{experiment}{repeat}/teacher.log",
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
        settings=graphs.training_settings,
        outside=outside.of("teacher"),
        version=4,
    script:
        "../workflow_scripts/teacher.py"


rule student:
    """Train the final model on clips."""
    input:
        pairs=rules.propagation.output.pairs,
        teacher=graphs.teacher,
        proposals=graphs.features,
        learned=graphs.learned,
        holdout=graphs.holdout,
        embeddings=graphs.class_embeddings,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        model=directory("results/{dataset}/{experiment}{repeat}/model"),
        losses="results/{dataset}/{experiment}{repeat}/losses.csv",
    log:
        "results/{dataset}/logs/{experiment}{repeat}/student.log",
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
        settings=graphs.training_settings,
        outside=outside.of("student"),
        version=4,
    script:
        "../workflow_scripts/student.py"


rule predictions:
    """Score every pair of the test frames: among detections, or among the true boxes."""
    input:
        model=rules.student.output.model,
        proposals=graphs.test_features,
        detections=graphs.detections_if_sgcls,
        frames=rules.annotations.output.frames,
    output:
        table="results/{dataset}/{experiment}{repeat}{given}/predictions.parquet",
    log:
        "results/{dataset}/logs/{experiment}{repeat}{given}/predictions.log",
    wildcard_constraints:
        given=GIVEN,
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
        settings=graphs.network,
        version=3,
    script:
        "../workflow_scripts/predictions.py"
