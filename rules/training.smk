from boxless.workflow.stages.training import Predictions, Student, Teacher

GIVEN = "(/predcls|/sgcls)?"


rule class_embeddings:
    """Embed the class names."""
    input:
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/embeddings/{kind}.parquet",
    log:
        "results/{dataset}/logs/embeddings/{kind}.log",
    script:
        "../workflow_scripts/class_embeddings.py"


rule teacher:
    """Train on the labelled frames alone."""
    input:
        unpack(inputs_of(Teacher)),
        partition=rules.partition.output.partition,
        frames=rules.annotations.output.frames,
        rejections=rules.annotations.output.rejections,
        weak_labels=rules.annotations.output.weak_labels,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        model=directory("results/{dataset}/{experiment}{repeat}/teacher"),
        losses="results/{dataset}/{experiment}{repeat}/teacher_losses.csv",
    log:
        "results/{dataset}/logs/{experiment}{repeat}/teacher.log",
    script:
        "../workflow_scripts/teacher.py"


rule student:
    """Train the final model on clips."""
    input:
        unpack(inputs_of(Student)),
        pairs=rules.propagation.output.pairs,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        model=directory("results/{dataset}/{experiment}{repeat}/model"),
        losses="results/{dataset}/{experiment}{repeat}/losses.csv",
    log:
        "results/{dataset}/logs/{experiment}{repeat}/student.log",
    wildcard_constraints:
        experiment=f"(?!(?:{UNTRAINED})/){NAME_PATTERN}",
    script:
        "../workflow_scripts/student.py"


rule predictions:
    """Score every pair of the test frames: among detections, or among the true boxes."""
    input:
        unpack(inputs_of(Predictions)),
        model="results/{dataset}/{experiment}{repeat}/model",
        frames=rules.annotations.output.frames,
    output:
        table="results/{dataset}/{experiment}{repeat}{given}/predictions.parquet",
    log:
        "results/{dataset}/logs/{experiment}{repeat}{given}/predictions.log",
    wildcard_constraints:
        given=GIVEN,
    script:
        "../workflow_scripts/predictions.py"
