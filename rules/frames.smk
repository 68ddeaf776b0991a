rule frames:
    """Decode each video once, writing its listed frames to frames/VIDEO/."""
    input:
        frames=rules.annotations.output.frames,
    output:
        pictures="results/{dataset}/frames/{shard}/pictures.parquet",
        skipped="results/{dataset}/frames/{shard}/skipped.parquet",
    log:
        "results/{dataset}/logs/frames/{shard}.log",
    conda:
        ENVIRONMENT
    threads: needs.threads
    resources:
        real_cores=needs.threads,
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        settings=data.frame_settings,
        outside=outside.media,
        version=3,
    script:
        "../workflow_scripts/frames.py"


rule exclusions:
    """List every video, frame and label that was dropped before detection."""
    input:
        tables=data.exclusions,
    output:
        table="results/{dataset}/exclusions.csv",
    log:
        "results/{dataset}/logs/exclusions.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.memory,
        runtime=needs.minutes,
    params:
        version=1,
    script:
        "../workflow_scripts/exclusions.py"
