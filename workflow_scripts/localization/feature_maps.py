from functools import partial

from boxless.localization.describing import describe_batches
from boxless.localization.settings import BackboneSettings
from boxless.localization.tables import IMAGES
from boxless.storage.image_arrays import shard_of, write_image_arrays
from boxless.vision.backbones import load_backbone
from boxless.workflow.job import running

with running(snakemake) as job:
    images = shard_of(IMAGES.read(job.input.images), job.wildcards.shard)
    settings = BackboneSettings(**job.settings["backbone"])
    backbone = load_backbone(settings.model, settings.tuned_layers).to(job.device)
    describe = partial(backbone.describe_batch, side=settings.side)
    found = describe_batches(images, describe, job.progress, job.device.type)
    write_image_arrays(images["image"].tolist(), found, job.output.shard)
