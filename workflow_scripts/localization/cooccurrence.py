from boxless.localization.source.relations import cooccurrence
from boxless.localization.tables import CLASSES, COOCCURRENCE, IMAGES, images_of
from boxless.storage.image_arrays import ImageArrays
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    training = images_of(IMAGES.read(job.input.images), "train")
    masks, classes = ImageArrays(job.input.masks, "mask"), CLASSES.read(job.input.classes)
    COOCCURRENCE.write(cooccurrence(training, masks, classes), job.output.table)
