from boxless.dag.job import running
from boxless.localization.arrays import shard_of, write_image_arrays
from boxless.localization.backbone import load_backbone
from boxless.localization.describing import describe_pictures
from boxless.localization.tables import IMAGES
from boxless.settings.localization import BackboneSettings

with running(snakemake) as job:
    images = shard_of(IMAGES.read(job.input.images), job.wildcards.shard)
    backbone = load_backbone(BackboneSettings(**job.settings["backbone"])).to(job.device)
    found = describe_pictures(images, backbone.describe, job.progress, job.device.type)
    write_image_arrays(images["image"].tolist(), found, job.output.shard)
