from boxless.scene_graphs.labels.export import write_pseudo_labels
from boxless.tables import PARTITION, PICTURES
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    partition, pictures = PARTITION.read(job.input.partition), PICTURES.read(job.input.pictures)
    write_pseudo_labels(partition, pictures, Vocabulary.read(job.input.vocabulary), job.output.coco)
