from boxless.dag.job import running
from boxless.detection.proposals import write_shard
from boxless.devices import best_device
from boxless.settings.detectors import ProposalSettings
from boxless.tables import PICTURES
from boxless.vocabulary import Vocabulary

with running(snakemake) as job:
    pictures, vocabulary = PICTURES.read(job.input.pictures), Vocabulary.read(job.input.vocabulary)
    settings = ProposalSettings(**job.settings)
    write_shard(pictures, vocabulary, settings, best_device(), job.output.shard, job.progress)
