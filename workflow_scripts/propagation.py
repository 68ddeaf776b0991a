from boxless.dag.job import running
from boxless.detection.cache import read_pairs
from boxless.labels.propagation import propagate
from boxless.labels.supervised import supervised_training_pairs
from boxless.tables import EXCLUSIONS, FRAMES, PARTITION, TRAINING_PAIRS, TRUTH
from boxless.vocabulary import Vocabulary

with running(snakemake) as job:
    pairs, frames = read_pairs(job.input.proposals), FRAMES.read(job.input.frames)
    vocabulary = Vocabulary.read(job.input.vocabulary)
    if job.input.truth:
        result = supervised_training_pairs(TRUTH.read(job.input.truth), pairs, frames, vocabulary)
    else:
        result = propagate(PARTITION.read(job.input.partition), pairs, frames, vocabulary)
    TRAINING_PAIRS.write(result.pairs, job.output.pairs)
    EXCLUSIONS.write(result.exclusions, job.output.exclusions)
