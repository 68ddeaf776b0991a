from boxless.localization.tables import CHOSEN_BOXES
from boxless.workflow.job import running
from boxless.workflow.localization_job import detector_trainer_of, prior_of

with running(snakemake) as job:
    first = CHOSEN_BOXES.read(job.input.boxes)
    chosen, detector = detector_trainer_of(job).deep_mil(first, prior_of(job, first), job.progress)
    detector.save(job.output.detector)
    CHOSEN_BOXES.write(chosen, job.output.boxes)
