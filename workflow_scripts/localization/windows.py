from functools import partial

from boxless.localization.describing import in_batches, write_descriptions
from boxless.localization.edge_boxes import propose
from boxless.localization.settings import WindowSettings
from boxless.localization.tables import IMAGES
from boxless.storage.image_arrays import shard_of
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    images = shard_of(IMAGES.read(job.input.images), job.wildcards.shard)
    settings = WindowSettings(**job.settings["windows"])
    describe = partial(in_batches, lambda rgbs: [propose(rgb, settings) for rgb in rgbs])
    write_descriptions(images, describe, job.output.shard, job.store)
