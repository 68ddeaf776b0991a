from boxless.detection.cache import read_detections, read_pairs
from boxless.metrics.proposal_quality import proposal_quality
from boxless.storage.csv_files import write_csv
from boxless.tables import TRUTH
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    detections, pairs = read_detections(job.input.proposals), read_pairs(job.input.proposals)
    truth, vocabulary = TRUTH.read(job.input.truth_test), Vocabulary.read(job.input.vocabulary)
    write_csv(proposal_quality(detections, pairs, truth, vocabulary), job.output.table)
