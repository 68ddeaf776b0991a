from boxless.scene_graphs.audit.sweep import quality_beside_class
from boxless.scene_graphs.corrections.applying import counted_in
from boxless.storage.csv_files import write_csv
from boxless.tables import PARTITION, TRUTH, WEAK_LABELS
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    quality = quality_beside_class(
        PARTITION.read(job.input.partition),
        WEAK_LABELS.read(job.input.weak_labels),
        TRUTH.read(job.input.truth_train),
        Vocabulary.read(job.input.vocabulary),
        job.settings["matcher"],
        counted_in(job.input.corrections),
    )
    write_csv(quality, job.output.table)
