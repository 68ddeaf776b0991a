from boxless.dag.job import running
from boxless.dag.localization_job import detector_trainer_of
from boxless.localization.tables import TRUE_BOXES

with running(snakemake) as job:
    detector = detector_trainer_of(job).train(TRUE_BOXES.read(job.input.boxes), job.progress)
    detector.save(job.output.detector)
