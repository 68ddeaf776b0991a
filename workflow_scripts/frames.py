from pathlib import Path

from boxless.data.media.extraction import extract_frames
from boxless.storage.shards import in_shard
from boxless.storage.tables import EXCLUSIONS, FRAMES, PICTURES
from boxless.workflow.job import running

with running(snakemake) as job:
    frames = FRAMES.read(job.input.frames)
    pictures, skipped = extract_frames(
        frames.loc[[in_shard(video, job.wildcards.shard) for video in frames.video]],
        Path(job.settings["root"]),
        job.output.pictures.parents[1],
        skip_unreadable=job.settings["skip_unreadable"],
        threads=job.threads,
        progress=job.progress,
    )
    PICTURES.write(pictures, job.output.pictures)
    EXCLUSIONS.write(skipped, job.output.skipped)
