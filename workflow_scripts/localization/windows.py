from boxless.localization.describing import describe_pictures
from boxless.localization.edge_boxes import propose
from boxless.localization.settings import WindowSettings
from boxless.localization.tables import IMAGES
from boxless.storage.image_arrays import shard_of, write_image_arrays
from boxless.workflow.job import running

with running(snakemake) as job:
    images = shard_of(IMAGES.read(job.input.images), job.wildcards.shard)
    settings = WindowSettings(**job.settings["windows"])
    found = describe_pictures(images, lambda rgb: propose(rgb, settings), job.progress)
    write_image_arrays(images["image"].tolist(), found, job.output.shard)
