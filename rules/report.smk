from boxless.workflow.stages.report import PrecisionBreakdown, ReportPage, ThresholdSweep


rule threshold_sweep:
    """What other thresholds would make of the stored evidence, beside two plain baselines."""
    input:
        unpack(inputs_of(ThresholdSweep)),
        weak_labels=rules.annotations.output.weak_labels,
        truth_train=rules.annotations.output.truth_train,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table="results/{dataset}/threshold_sweep.csv",
        baselines="results/{dataset}/matching_baselines.csv",
        plot=report(
            "results/{dataset}/threshold_sweep.png",
            caption="captions/threshold_sweep.rst",
            category="{dataset}",
        ),
    log:
        "results/{dataset}/logs/threshold_sweep.log",
    script:
        "../workflow_scripts/threshold_sweep.py"


rule precision_breakdown:
    """The matches' precision by object class, predicate, reason and distance."""
    input:
        unpack(inputs_of(PrecisionBreakdown)),
        decisions=rules.partition.output.decisions,
        partition=rules.partition.output.partition,
        training_pairs=rules.propagation.output.pairs,
        truth_train=rules.annotations.output.truth_train,
        vocabulary=rules.annotations.output.vocabulary,
    output:
        table=report(
            "results/{dataset}/{experiment}/precision_breakdown.csv",
            caption="captions/precision_breakdown.rst",
            category="{dataset}",
            subcategory="{experiment}",
        ),
    log:
        "results/{dataset}/logs/{experiment}/precision_breakdown.log",
    script:
        "../workflow_scripts/precision_breakdown.py"


# It scores the predictions itself, since the rule `recall` refuses a dataset without boxes.
rule report_page:
    """One page of the compared experiments and methods, around galleries of their labels."""
    input:
        unpack(inputs_of(ReportPage)),
    output:
        page=report(
            "results/{dataset}{task}/report.html",
            caption="captions/page.rst",
            category="{dataset}",
        ),
    log:
        "results/{dataset}/logs{task}/report.log",
    script:
        "../workflow_scripts/report_page.py"
