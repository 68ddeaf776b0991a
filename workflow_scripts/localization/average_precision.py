from boxless.localization.evaluation import AVERAGE_PRECISION
from boxless.localization.tables import CLASSES, DETECTED_BOXES, IMAGES, TRUE_BOXES, boxes_of
from boxless.metrics.recall import over_seeds
from boxless.storage.csv_files import write_csv
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    truth = boxes_of(TRUE_BOXES.read(job.input.truth), IMAGES.read(job.input.images), "test")
    classes, score = CLASSES.read(job.input.classes), AVERAGE_PRECISION[job.settings["metric"]]
    found = map(DETECTED_BOXES.read, job.input.detections)
    runs = [score(boxes, truth, classes["class_name"].tolist()) for boxes in found]
    write_csv(over_seeds(runs, list(runs[0].columns[1:])), job.output.table)
