from functools import partial

from boxless.localization.describing import in_batches, write_descriptions
from boxless.localization.settings import BackboneSettings
from boxless.localization.tables import IMAGES
from boxless.storage.image_arrays import shard_of
from boxless.workflow.runtime.job import running


def describe(paths):
    from boxless.detection.backbones import load_backbone

    backbone = load_backbone(settings.model, settings.tuned_layers).to(job.device)
    return in_batches(partial(backbone.describe_batch, side=settings.side), paths, job.device.type)


with running(snakemake) as job:
    settings = BackboneSettings(**job.settings["backbone"])
    images = shard_of(IMAGES.read(job.input.images), job.wildcards.shard)
    write_descriptions(images, describe, job.output.shard, job.store, settings.requirements(""))
