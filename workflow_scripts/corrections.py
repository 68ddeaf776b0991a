from boxless.scene_graphs.corrections.downloads import read_with_downloads
from boxless.scene_graphs.corrections.table import CORRECTIONS
from boxless.tables import WEAK_LABELS
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    labels = WEAK_LABELS.read(job.input.weak_labels)
    vocabulary = Vocabulary.read(job.input.vocabulary)
    rows = read_with_downloads(job.input.sheet, job.input.downloads, labels, vocabulary)
    CORRECTIONS.write(rows, job.output.table)
