from boxless.dag.job import running
from boxless.localization.datasets.image_set import read_image_set
from boxless.settings.localization import ImageSetSettings

with running(snakemake) as job:
    read_image_set(ImageSetSettings(**job.settings["image_set"])).write(job.output.images.parent)
