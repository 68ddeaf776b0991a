from boxless.localization.tables import CHOSEN_BOXES
from boxless.workflow.job import running
from boxless.workflow.localization_job import detector_trainer_of

with running(snakemake) as job:
    detector = detector_trainer_of(job).train(CHOSEN_BOXES.read(job.input.boxes), job.progress)
    detector.save(job.output.detector)
