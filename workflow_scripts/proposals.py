from boxless.dag.job import running
from boxless.detection.proposals import write_shard
from boxless.settings.detectors import ProposalSettings
from boxless.tables import PICTURES
from boxless.video.extraction import on_disk
from boxless.vocabulary import Vocabulary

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
