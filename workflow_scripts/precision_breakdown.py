from boxless.audit.breakdown import precision_breakdown
from boxless.dag.job import running
from boxless.detection.cache import read_pairs
from boxless.tables import DECISIONS, PARTITION, TRAINING_PAIRS, TRUTH, write_csv
from boxless.vocabulary import Vocabulary

with running(snakemake) as job:
    breakdown = precision_breakdown(
        DECISIONS.read(job.input.decisions),
        PARTITION.read(job.input.partition),
        TRAINING_PAIRS.read(job.input.training_pairs),
        read_pairs(job.input.proposals),
        TRUTH.read(job.input.truth_train),
        Vocabulary.read(job.input.vocabulary),
    )
    write_csv(breakdown, job.output.table)
