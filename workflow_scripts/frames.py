from pathlib import Path

from boxless.data.media.extraction import extract_frames
from boxless.storage.image_arrays import shard_of
from boxless.tables import EXCLUSIONS, FRAMES, PICTURES
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    pictures, skipped = extract_frames(
        shard_of(FRAMES.read(job.input.frames), job.wildcards.shard, by="video"),
        Path(job.settings["root"]),
        job.output.pictures.parents[1],
        skip_unreadable=job.settings["skip_unreadable"],
        threads=job.threads,
        store=job.store,
    )
    PICTURES.write(pictures, job.output.pictures)
    EXCLUSIONS.write(skipped, job.output.skipped)
