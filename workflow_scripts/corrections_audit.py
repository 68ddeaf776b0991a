import pandas as pd

from boxless.scene_graphs.corrections.applying import apply_corrections, write_listing
from boxless.scene_graphs.corrections.review import review_queue, reviewed_precision
from boxless.scene_graphs.corrections.table import CORRECTIONS
from boxless.scene_graphs.labels.partition import partition_by_evidence
from boxless.scene_graphs.settings import Thresholds
from boxless.storage.csv_files import write_csv
from boxless.tables import EVIDENCE, PAIRS, PARTITION, WEAK_LABELS
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    rows, evidence = CORRECTIONS.read(job.input.corrections), EVIDENCE.read(job.input.evidence)
    labels, words = WEAK_LABELS.read(job.input.weak_labels), Vocabulary.read(job.input.vocabulary)
    pairs = PARTITION.read(job.input.partition)[PAIRS.columns]
    write_listing(apply_corrections(rows, evidence, pairs, labels, words).rows, job.output.listing)
    thresholds, abstains = Thresholds(**job.settings["ram"]), job.settings["abstains"]
    uncorrected = partition_by_evidence(pairs, labels, evidence, thresholds, abstains=abstains)
    estimate = reviewed_precision(review_queue(uncorrected.pairs, rows, words))
    estimate["answers_unused"] = rows.review.sum() - estimate["reviewed"]
    write_csv(pd.DataFrame([estimate]), job.output.precision)
