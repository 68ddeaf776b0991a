from boxless.dag.job import running
from boxless.localization.metrics import AVERAGE_PRECISION
from boxless.localization.tables import CLASSES, DETECTED_BOXES, IMAGES, TRUE_BOXES, boxes_of
from boxless.tables import write_csv

with running(snakemake) as job:
    table = AVERAGE_PRECISION[job.settings["metric"]](
        DETECTED_BOXES.read(job.input.detections),
        boxes_of(TRUE_BOXES.read(job.input.truth), IMAGES.read(job.input.images), "test"),
        CLASSES.read(job.input.classes)["class_name"].tolist(),
    )
    write_csv(table, job.output.table)
