from pathlib import Path

from boxless.localization.learning.choices import write_chosen_boxes
from boxless.localization.tables import CHOSEN_BOXES, CLASSES, IMAGES
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    write_chosen_boxes(
        job.output.coco,
        CHOSEN_BOXES.read(job.input.boxes),
        IMAGES.read(job.input.images),
        CLASSES.read(job.input.classes)["class_name"].tolist(),
        Path(job.settings["root"]),
        job.wildcards.method,
    )
