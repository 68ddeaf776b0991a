from boxless.workflow.stages.proposals import ProposalQuality, Proposals, TrueBoxes


rule proposals:
    """Cache one shard's boxes, pairs and features."""
    input:
        unpack(inputs_of(Proposals)),
        pictures=rules.frames.output.pictures,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        shard=directory("results/{dataset}/proposals/{detector}/{shard}"),
    log:
        "results/{dataset}/logs/proposals/{detector}/{shard}.log",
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
    script:
        "../workflow_scripts/features.py"


rule true_boxes:
    """Describe the test split's true boxes, for PredCls and SGCls alone."""
    input:
        unpack(inputs_of(TrueBoxes)),
        truth_test=rules.annotations.output.truth_test,
        pictures=rules.frames.output.pictures,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        shard=directory("results/{dataset}/proposals/{detector}/true_boxes/{backbone}/{shard}"),
    log:
        "results/{dataset}/logs/proposals/{detector}/true_boxes/{backbone}/{shard}.log",
    script:
        "../workflow_scripts/true_boxes.py"


rule proposal_quality:
    """The detector's AP and AR on the test split, and the ceiling that it puts on recall."""
    input:
        unpack(inputs_of(ProposalQuality)),
        truth_test=rules.annotations.output.truth_test,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/proposals/{detector}/proposal_quality.csv",
    log:
        "results/{dataset}/logs/proposals/{detector}/quality.log",
    script:
        "../workflow_scripts/proposal_quality.py"
