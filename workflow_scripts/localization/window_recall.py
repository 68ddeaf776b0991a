from boxless.localization.evaluation import window_recall
from boxless.localization.tables import IMAGE_LABELS, IMAGES, TRUE_BOXES
from boxless.storage.csv_files import write_csv
from boxless.storage.image_arrays import ImageArrays
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    table = window_recall(
        IMAGE_LABELS.read(job.input.labels),
        TRUE_BOXES.read(job.input.truth),
        IMAGES.read(job.input.images),
        ImageArrays(job.input.windows, "windows"),
    )
    write_csv(table, job.output.table)
