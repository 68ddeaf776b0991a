from boxless.metrics.outside_triplets import OUTSIDE_TRIPLETS, listed_recall
from boxless.storage.csv_files import write_csv
from boxless.tables import TRUTH
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    triplets, truth = OUTSIDE_TRIPLETS.read(job.input.triplets), TRUTH.read(job.input.truth_test)
    recall = listed_recall(triplets, truth, Vocabulary.read(job.input.vocabulary))
    write_csv(recall, job.output.recall)
