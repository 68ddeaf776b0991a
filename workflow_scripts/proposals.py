from boxless.detection.kept_proposals import write_shard
from boxless.tables import PICTURES
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running
from boxless.workflow.runtime.proposals_job import proposal_settings

with running(snakemake) as job:
    pictures, vocabulary = PICTURES.read(job.input.pictures), Vocabulary.read(job.input.vocabulary)
    settings = proposal_settings(job, job.settings)
    settings.detector.check_frames(PICTURES.read(job.input.all_pictures))
    write_shard(
        pictures,
        vocabulary,
        settings,
        lambda: job.device,
        job.output.shard,
        job.store,
        job.wildcards.dataset,
    )
