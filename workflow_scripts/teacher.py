from boxless.storage.tables import PARTITION
from boxless.workflow.job import running
from boxless.workflow.training_job import save_outputs, trainer_of

with running(snakemake) as job:
    save_outputs(job, trainer_of(job).teacher(PARTITION.read(job.input.partition)))
