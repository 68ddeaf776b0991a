from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.corrections.table import CORRECTIONS, read_corrections
from boxless.storage.tables import WEAK_LABELS
from boxless.workflow.job import running

with running(snakemake) as job:
    labels = WEAK_LABELS.read(job.input.weak_labels)
    rows = read_corrections(job.input.sheet, labels, Vocabulary.read(job.input.vocabulary))
    CORRECTIONS.write(rows, job.output.table)
