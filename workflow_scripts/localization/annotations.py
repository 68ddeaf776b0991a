from boxless.localization.image_set import read_image_set
from boxless.localization.settings import ImageSetSettings
from boxless.workflow.job import running

with running(snakemake) as job:
    read_image_set(ImageSetSettings(**job.settings["image_set"])).write(job.output.images.parent)
