from boxless.localization.describing import in_batches, write_descriptions
from boxless.localization.settings import PatchSettings
from boxless.localization.tables import IMAGES
from boxless.storage.image_arrays import shard_of
from boxless.workflow.runtime.job import running


def describe(paths):
    from boxless.localization.patches.features import PatchFeatures

    features = PatchFeatures(settings, job.device)
    return in_batches(features, paths, job.device.type)


with running(snakemake) as job:
    settings = PatchSettings(**job.settings["patches"])
    images = shard_of(IMAGES.read(job.input.images), job.wildcards.shard)
    images = images[images["split"] == job.wildcards.split]
    write_descriptions(images, describe, job.output.shard, job.store, settings.requirements(""))
