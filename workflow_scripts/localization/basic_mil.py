from boxless.localization.learning.choices import choose
from boxless.localization.learning.mil import basic_mil
from boxless.localization.settings import METHODS, MilSettings
from boxless.localization.tables import CHOSEN_BOXES, IMAGE_LABELS, IMAGES, positives
from boxless.storage.image_arrays import ImageArrays
from boxless.workflow.job import running
from boxless.workflow.localization_job import prior_of

with running(snakemake) as job:
    labels = IMAGE_LABELS.read(job.input.labels)
    scores = prior_of(job, positives(labels))
    if METHODS[job.wildcards.method].learns:
        regions = ImageArrays(job.input.regions, "regions")
        settings, seed = MilSettings(**job.settings["mil"]), job.settings["seed"]
        scores = basic_mil(labels, regions, scores, settings, seed, job.device)
    images, windows = IMAGES.read(job.input.images), ImageArrays(job.input.windows, "windows")
    CHOSEN_BOXES.write(choose(positives(labels), scores, images, windows), job.output.boxes)
