from boxless.dag.job import running
from boxless.metrics.affinity import affinity_histogram
from boxless.reports.affinity_plot import plot_affinity_histogram
from boxless.tables import PREDICTIONS, TRUTH, write_csv
from boxless.vocabulary import Vocabulary

with running(snakemake) as job:
    predictions, truth = PREDICTIONS.read(job.input.predictions), TRUTH.read(job.input.truth_test)
    histogram = affinity_histogram(predictions, truth, Vocabulary.read(job.input.vocabulary))
    write_csv(histogram, job.output.table)
    plot_affinity_histogram(histogram, job.output.plot)
