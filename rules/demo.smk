rule render_demo:
    """Render synthetic videos and their annotations, in Action Genome's layout."""
    output:
        root=directory("results/{dataset}/source"),
    log:
        "results/{dataset}/logs/render_demo.log",
    script:
        "../workflow_scripts/render_demo.py"
