from boxless.dag.job import running
from boxless.exports.pseudo_labels import write_pseudo_labels
from boxless.tables import PARTITION, PICTURES
from boxless.vocabulary import Vocabulary

with running(snakemake) as job:
    partition, pictures = PARTITION.read(job.input.partition), PICTURES.read(job.input.pictures)
    write_pseudo_labels(partition, pictures, Vocabulary.read(job.input.vocabulary), job.output.coco)
