from boxless.workflow.stages.tables import Comparison, PaperTables, Parity, Summary, SummaryTables


rule paper:
    """Every table of the pair-affinity paper, on Action Genome."""
    input:
        "results/ag/paper",
        "results/ag/sttran_full/affinity_histogram.png",


rule paper_tables:
    """The paper's four tables, on any dataset."""
    input:
        unpack(inputs_of(PaperTables)),
        summary=rules.annotations.output.summary,
    output:
        folder=directory("results/{dataset}/paper"),
    log:
        "results/{dataset}/logs/paper.log",
    localrule: True
    script:
        "../workflow_scripts/paper_tables.py"


rule summary:
    """The experiments listed under `compare`, and models from `boxless score`, side by side."""
    input:
        unpack(inputs_of(Summary)),
    output:
        table=report(
            "results/{dataset}/summary.csv", caption="captions/summary.rst", category="{dataset}"
        ),
    log:
        "results/{dataset}/logs/summary.log",
    localrule: True
    script:
        "../workflow_scripts/summary.py"


rule comparison:
    """The difference between each two rows of the summary, with its interval."""
    input:
        unpack(inputs_of(Comparison)),
    output:
        table="results/{dataset}/comparison.csv",
    log:
        "results/{dataset}/logs/comparison.log",
    localrule: True
    script:
        "../workflow_scripts/comparison.py"


rule summary_tables:
    """The summary as papers print it, with one row an experiment."""
    input:
        unpack(inputs_of(SummaryTables)),
        summary=rules.summary.output.table,
        comparison=rules.comparison.output.table,
    output:
        markdown="results/{dataset}/summary.md",
        latex="results/{dataset}/summary.tex",
    log:
        "results/{dataset}/logs/summary_tables.log",
    localrule: True
    script:
        "../workflow_scripts/summary_tables.py"


rule parity:
    """Proposals and pseudo-labels beside the published figures: the check before training."""
    input:
        unpack(inputs_of(Parity)),
        quality="results/{dataset}/sttran_full/pseudo_label_quality.csv",
        pairs="results/{dataset}/sttran_full/training_pairs.parquet",
        frames=rules.annotations.output.frames,
    output:
        table="results/{dataset}/parity.csv",
    log:
        "results/{dataset}/logs/parity.log",
    script:
        "../workflow_scripts/parity.py"
