from boxless.metrics.affinity import affinity_histogram
from boxless.reports.plots import plot_affinity_histogram
from boxless.storage.csv_files import write_csv
from boxless.tables import PREDICTIONS, TRUTH
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    predictions, truth = PREDICTIONS.read(job.input.predictions), TRUTH.read(job.input.truth_test)
    histogram = affinity_histogram(predictions, truth, Vocabulary.read(job.input.vocabulary))
    write_csv(histogram, job.output.table)
    plot_affinity_histogram(histogram, job.output.plot)
