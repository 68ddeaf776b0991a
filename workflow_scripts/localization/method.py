from boxless.localization.learning.choices import checked_boxes
from boxless.localization.method import Method
from boxless.localization.tables import CHOSEN_BOXES
from boxless.workflow.runtime.job import running
from boxless.workflow.runtime.localization_job import task_of

with running(snakemake) as job:
    job.skip_if_kept()
    method = Method.of(job.settings["method"])
    stages = [*method.inputs, *(["first_boxes"] if method.first_method else [])]
    boxes, detector = method.locate(task := task_of(job, job.settings["localizer"], stages))
    if detector:
        detector.save(job.output.detector)
    CHOSEN_BOXES.write(checked_boxes(boxes, task.labels, method.name), job.output.boxes)
