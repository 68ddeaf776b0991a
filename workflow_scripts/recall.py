import pandas as pd

from boxless.metrics.recall import evaluate, recall_tables
from boxless.reports.summary import RECALL
from boxless.scene_graphs.corrections.applying import counted_in
from boxless.storage.csv_files import write_csv
from boxless.tables import PREDICTIONS, RESAMPLES, TRUE_SPANS, TRUTH
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    runs = zip(job.settings["seeds"], map(PREDICTIONS.read, job.input.predictions), strict=True)
    truth, vocabulary = TRUTH.read(job.input.truth_test), Vocabulary.read(job.input.vocabulary)
    if truth.empty and len(TRUE_SPANS.read(job.input.true_spans)):
        # The summary reads these, and has timing to show.
        tables = dict.fromkeys(vars(job.output), pd.DataFrame(columns=RECALL))
    else:
        tables = recall_tables({seed: evaluate(run, truth, vocabulary) for seed, run in runs})
    RESAMPLES.write(tables.pop("resamples"), job.output.resamples)
    for name, table in tables.items():
        write_csv(table.assign(**counted_in(job.input.corrections)), getattr(job.output, name))
