from boxless.data.media.extraction import on_disk
from boxless.data.vocabulary import Vocabulary
from boxless.storage.tables import PICTURES
from boxless.vision.detector import ProposalSettings
from boxless.vision.proposals import write_shard
from boxless.workflow.job import running

with running(snakemake) as job:
    pictures, vocabulary = PICTURES.read(job.input.pictures), Vocabulary.read(job.input.vocabulary)
    settings = ProposalSettings(**job.settings)
    write_shard(
        on_disk(pictures),
        vocabulary,
        settings,
        job.device,
        job.output.shard,
        job.progress,
        job.wildcards.dataset,
    )
