from pathlib import Path

from boxless.dag.job import running
from boxless.localization.arrays import shard_of, write_image_arrays
from boxless.localization.edge_boxes import propose
from boxless.localization.tables import IMAGES
from boxless.settings.localization import WindowSettings
from boxless.video.pictures import read_picture

with running(snakemake) as job:
    images = shard_of(IMAGES.read(job.input.images), job.wildcards.shard)
    settings = WindowSettings(**job.settings["windows"])
    found = (propose(read_picture(Path(path)), settings) for path in images["path"])
    write_image_arrays(images["image"].tolist(), found, job.output.shard)
