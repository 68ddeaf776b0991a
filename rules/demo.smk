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
        settings={"train_videos": 60, "test_videos": 20, "seed": 0},
        version=1,
    script:
        "../workflow_scripts/render_demo.py"
