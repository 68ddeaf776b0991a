from boxless.metrics.outside_triplets import OUTSIDE_TRIPLETS
from boxless.metrics.recall import evaluate_listed, recall_tables
from boxless.storage.csv_files import write_csv
from boxless.tables import RESAMPLES, TRUTH
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    triplets, truth = OUTSIDE_TRIPLETS.read(job.input.triplets), TRUTH.read(job.input.truth_test)
    vocabulary = Vocabulary.read(job.input.vocabulary)
    tables = recall_tables({0: evaluate_listed(triplets, truth, vocabulary)})
    write_csv(tables["recall"], job.output.recall)
    RESAMPLES.write(tables["resamples"], job.output.resamples)
