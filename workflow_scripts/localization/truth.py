from boxless.localization.image_set import true_boxes
from boxless.localization.tables import CLASSES, IMAGES, TRUE_BOXES
from boxless.tables import TRUTH
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    images, classes = IMAGES.read(job.input.images), CLASSES.read(job.input.classes)
    TRUE_BOXES.write(true_boxes(TRUTH.read(job.input.truth), images, classes), job.output.truth)
