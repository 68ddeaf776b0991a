from boxless.dag.job import running
from boxless.dag.training_job import save_outputs, trainer_of
from boxless.tables import PARTITION

with running(snakemake) as job:
    save_outputs(job, trainer_of(job).teacher(PARTITION.read(job.input.partition)))
