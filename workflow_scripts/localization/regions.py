from boxless.localization.regions import stored_region_features
from boxless.localization.tables import IMAGES, images_of
from boxless.storage.image_arrays import ImageArrays, shard_of, write_image_arrays
from boxless.workflow.job import running

with running(snakemake) as job:
    training = images_of(shard_of(IMAGES.read(job.input.images), job.wildcards.shard), "train")
    maps = ImageArrays(job.input.feature_maps, "map")
    windows = ImageArrays(job.input.windows, "windows")
    found = (stored_region_features(maps[image], windows[image]) for image in training)
    write_image_arrays(training, found, job.output.shard)
