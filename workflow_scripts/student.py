from boxless.dag.job import running
from boxless.dag.training_job import save_outputs, trainer_of
from boxless.models.storage import load_model
from boxless.tables import TRAINING_PAIRS

with running(snakemake) as job:
    trainer, pairs = trainer_of(job), TRAINING_PAIRS.read(job.input.pairs)
    if job.input.teacher:
        save_outputs(job, trainer.student(pairs, load_model(*job.input.teacher).model))
    else:
        save_outputs(job, trainer.supervised(pairs))
