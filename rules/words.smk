from boxless.workflow.stages.words import Words


rule sentences:
    """Read each question that the vocabulary asks."""
    input:
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/embeddings/sentences/{backbone}.parquet",
    log:
        "results/{dataset}/logs/embeddings/sentences/{backbone}.log",
    script:
        "../workflow_scripts/sentences.py"


rule views:
    """Look at the square round each subject of one shard."""
    input:
        proposals=rules.proposals.output.shard,
        pictures=rules.frames.output.pictures,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        shard=directory("results/{dataset}/proposals/{detector}/views/{backbone}/{shard}"),
    log:
        "results/{dataset}/logs/proposals/{detector}/views/{backbone}/{shard}.log",
    script:
        "../workflow_scripts/views.py"


rule words:
    """Make a model of the vocabulary's words alone, with no label."""
    input:
        unpack(inputs_of(Words)),
        vocabulary=rules.annotations.output.vocabulary,
    output:
        model=directory("results/{dataset}/{experiment}/model"),
    log:
        "results/{dataset}/logs/{experiment}/words.log",
    wildcard_constraints:
        experiment=UNTRAINED,
    script:
        "../workflow_scripts/words.py"
