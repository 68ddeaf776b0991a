from boxless.dag.job import running
from boxless.detection.cache import read_detections, read_pairs
from boxless.metrics.proposal_quality import proposal_quality
from boxless.tables import TRUTH, write_csv
from boxless.vocabulary import Vocabulary

with running(snakemake) as job:
    detections, pairs = read_detections(job.input.proposals), read_pairs(job.input.proposals)
    truth, vocabulary = TRUTH.read(job.input.truth_test), Vocabulary.read(job.input.vocabulary)
    write_csv(proposal_quality(detections, pairs, truth, vocabulary), job.output.table)
