from boxless.workflow.stages.frames import Exclusions


rule frames:
    """Decode each video once, writing its listed frames to frames/VIDEO/."""
    input:
        frames=rules.annotations.output.frames,
    output:
        pictures="results/{dataset}/frames/{shard}/pictures.parquet",
        skipped="results/{dataset}/frames/{shard}/skipped.parquet",
    log:
        "results/{dataset}/logs/frames/{shard}.log",
    script:
        "../workflow_scripts/frames.py"


rule exclusions:
    """List every video, frame and label that was dropped before detection."""
    input:
        unpack(inputs_of(Exclusions)),
    output:
        table="results/{dataset}/exclusions.csv",
    log:
        "results/{dataset}/logs/exclusions.log",
    script:
        "../workflow_scripts/exclusions.py"
