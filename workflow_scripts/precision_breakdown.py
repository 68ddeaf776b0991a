from boxless.detection.cache import read_pairs
from boxless.scene_graphs.audit.breakdown import precision_breakdown
from boxless.storage.csv_files import write_csv
from boxless.tables import DECISIONS, PARTITION, TRAINING_PAIRS, TRUTH
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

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
