from boxless.metrics.recall import over_seeds
from boxless.metrics.triplet_map import triplet_map
from boxless.storage.csv_files import write_csv
from boxless.tables import PREDICTIONS, TRUTH
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    test, train = TRUTH.read(job.input.truth_test), TRUTH.read(job.input.truth_train)
    vocabulary = Vocabulary.read(job.input.vocabulary)
    runs = [
        triplet_map(PREDICTIONS.read(run), test, vocabulary, train) for run in job.input.predictions
    ]
    write_csv(over_seeds(runs, ["map"]), job.output.table)
