from pathlib import Path

from boxless.dag.job import running
from boxless.devices import best_device
from boxless.localization.arrays import shard_of, write_image_arrays
from boxless.localization.backbone import load_backbone
from boxless.localization.tables import IMAGES
from boxless.settings.localization import BackboneSettings
from boxless.video.pictures import read_picture

with running(snakemake) as job:
    images = shard_of(IMAGES.read(job.input.images), job.wildcards.shard)
    backbone = load_backbone(BackboneSettings(**job.settings["backbone"])).to(best_device())
    found = (backbone.describe(read_picture(Path(path))) for path in images["path"])
    write_image_arrays(images["image"].tolist(), found, job.output.shard)
