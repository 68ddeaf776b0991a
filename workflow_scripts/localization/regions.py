from boxless.localization.regions import write_regions
from boxless.localization.tables import IMAGES, images_of
from boxless.storage.image_arrays import ImageArrays, shard_of
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    training = images_of(shard_of(IMAGES.read(job.input.images), job.wildcards.shard), "train")
    maps = ImageArrays(job.input.feature_maps, "map")
    windows = ImageArrays(job.input.windows, "windows")
    write_regions(training, maps, windows, job.output.shard, job.store)
