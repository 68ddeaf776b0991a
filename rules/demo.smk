rule render_demo:
    """Render synthetic videos and their annotations, in Action Genome's layout."""
    output:
        root=directory("results/{dataset}/source"),
    log:
        "results/{dataset}/logs/render_demo.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=lambda wildcards: dict(settings.format(wildcards.dataset).rendering),
        version=1,
    script:
        "../workflow_scripts/render_demo.py"
