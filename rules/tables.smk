rule paper:
    """Every table of the pair-affinity paper, on Action Genome."""
    input:
        "results/ag/paper",
        "results/ag/sttran_full/affinity_histogram.png",


rule paper_tables:
    """The paper's four tables, on any dataset."""
    input:
        unpack(reports.paper_files),
        summary=rules.annotations.output.summary,
    output:
        folder=directory("results/{dataset}/paper"),
    log:
        "results/{dataset}/logs/paper.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=reports.paper_settings,
        version=1,
    script:
        "../workflow_scripts/paper_tables.py"


rule summary:
    """The experiments listed under `compare`, and models from `boxless score`, side by side."""
    input:
        unpack(reports.summary_files),
    output:
        table=report(
            "results/{dataset}/summary.csv", caption="captions/summary.rst", category="{dataset}"
        ),
    log:
        "results/{dataset}/logs/summary.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=reports.summary_settings,
        version=1,
    script:
        "../workflow_scripts/summary.py"


rule summary_tables:
    """The summary as papers print it, with one row an experiment."""
    input:
        unpack(graphs.given_recalls),
        summary=rules.summary.output.table,
    output:
        markdown="results/{dataset}/summary.md",
        latex="results/{dataset}/summary.tex",
    log:
        "results/{dataset}/logs/summary_tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=1,
    script:
        "../workflow_scripts/summary_tables.py"


rule parity:
    """Proposals and pseudo-labels beside the published figures: the check before training."""
    input:
        proposals=graphs.proposals,
        quality="results/{dataset}/sttran_full/pseudo_label_quality.csv",
        pairs="results/{dataset}/sttran_full/training_pairs.parquet",
        frames=rules.annotations.output.frames,
    output:
        table="results/{dataset}/parity.csv",
    log:
        "results/{dataset}/logs/parity.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=2,
    script:
        "../workflow_scripts/parity.py"
