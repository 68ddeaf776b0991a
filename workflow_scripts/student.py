from boxless.scene_graphs.models.storage import load_model
from boxless.tables import TRAINING_PAIRS
from boxless.workflow.runtime.job import running
from boxless.workflow.runtime.training_job import save_outputs, trainer_of

with running(snakemake) as job:
    job.skip_if_kept()
    trainer, pairs = trainer_of(job), TRAINING_PAIRS.read(job.input.pairs)
    if job.input.teacher:
        save_outputs(job, trainer.student(pairs, load_model(*job.input.teacher).model))
    else:
        save_outputs(job, trainer.supervised(pairs))
