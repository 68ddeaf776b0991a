from boxless.data.vocabulary import Vocabulary
from boxless.storage.tables import PICTURES
from boxless.vision.detector import ProposalSettings
from boxless.vision.kept_proposals import write_shard
from boxless.workflow.job import running

with running(snakemake) as job:
    pictures, vocabulary = PICTURES.read(job.input.pictures), Vocabulary.read(job.input.vocabulary)
    settings = ProposalSettings(**job.settings)
    write_shard(
        pictures,
        vocabulary,
        settings,
        lambda: job.device,
        job.output.shard,
        job.store,
        job.wildcards.dataset,
    )
