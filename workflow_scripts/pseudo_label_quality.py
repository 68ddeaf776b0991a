from boxless.dag.job import running
from boxless.labels.audit import quality_beside_class
from boxless.tables import PARTITION, TRUTH, WEAK_LABELS, write_csv
from boxless.vocabulary import Vocabulary

with running(snakemake) as job:
    quality = quality_beside_class(
        PARTITION.read(job.input.partition),
        WEAK_LABELS.read(job.input.weak_labels),
        TRUTH.read(job.input.truth_train),
        Vocabulary.read(job.input.vocabulary),
        job.settings["matcher"],
    )
    write_csv(quality, job.output.table)
