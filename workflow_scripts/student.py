from boxless.data.media.cuts import shots_of
from boxless.scene_graphs.models.storage import load_network
from boxless.storage.digests import digest_of
from boxless.tables import PICTURES, TRAINING_PAIRS
from boxless.workflow.runtime.job import running
from boxless.workflow.runtime.training_job import (
    added_digest,
    corrected_words,
    save_outputs,
    trainer_of,
)

with running(snakemake) as job:
    pairs = TRAINING_PAIRS.read(job.input.pairs)
    pairs["shot"] = shots_of(pairs, PICTURES.read(job.input.pictures))
    job.skip_if_kept(pictures=digest_of(pairs["shot"].to_numpy()), added=added_digest(job))
    trainer = trainer_of(job)
    if not job.input.teacher:
        save_outputs(job, trainer.supervised(pairs))
    else:
        teacher = load_network(*job.input.teacher)
        student = trainer.student(pairs, teacher)
        teacher = None if student.model is teacher else teacher
        words = corrected_words(job, trainer, pairs, teacher) if "words" in job.settings else None
        save_outputs(job, student, words)
