from boxless.dag.job import running
from boxless.localization.arrays import ImageArrays
from boxless.localization.metrics import window_recall
from boxless.localization.tables import IMAGE_LABELS, IMAGES, TRUE_BOXES
from boxless.tables import write_csv

with running(snakemake) as job:
    table = window_recall(
        IMAGE_LABELS.read(job.input.labels),
        TRUE_BOXES.read(job.input.truth),
        IMAGES.read(job.input.images),
        ImageArrays(job.input.windows, "windows"),
    )
    write_csv(table, job.output.table)
