from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.evaluation.triplet_map import triplet_map
from boxless.storage.csv_files import write_csv
from boxless.storage.tables import PREDICTIONS, TRUTH
from boxless.training.seeds import over_seeds
from boxless.workflow.job import running

with running(snakemake) as job:
    test, train = TRUTH.read(job.input.truth_test), TRUTH.read(job.input.truth_train)
    vocabulary = Vocabulary.read(job.input.vocabulary)
    runs = [
        triplet_map(PREDICTIONS.read(run), test, vocabulary, train) for run in job.input.predictions
    ]
    write_csv(over_seeds(runs, ["map"]), job.output.table)
