from boxless.localization.learning.deep_mil import DetectorTrainer
from boxless.localization.tables import CHOSEN_BOXES, TRUE_BOXES
from boxless.workflow.runtime.job import running
from boxless.workflow.runtime.localization_job import task_of

with running(snakemake) as job:
    job.skip_if_kept()
    trainer = DetectorTrainer.of(task_of(job, job.settings, ["windows", "feature_maps"]))
    boxes = (CHOSEN_BOXES if hasattr(job.wildcards, "method") else TRUE_BOXES).read(job.input.boxes)
    trainer.train(boxes, job.progress).save(job.output.detector)
