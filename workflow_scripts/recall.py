from boxless.dag.job import running
from boxless.metrics.runs import recall_tables
from boxless.tables import PREDICTIONS, TRUTH, write_csv
from boxless.vocabulary import Vocabulary

with running(snakemake) as job:
    runs = zip(job.settings["seeds"], map(PREDICTIONS.read, job.input.predictions), strict=True)
    truth, vocabulary = TRUTH.read(job.input.truth_test), Vocabulary.read(job.input.vocabulary)
    for name, table in recall_tables(runs, truth, vocabulary).items():
        write_csv(table, getattr(job.output, name))
