from boxless.dag.job import running
from boxless.models.class_embeddings import CLASS_EMBEDDINGS, embed_classes
from boxless.vocabulary import Vocabulary

with running(snakemake) as job:
    classes = Vocabulary.read(job.input.vocabulary).classes
    CLASS_EMBEDDINGS.write(embed_classes(classes, **job.settings), job.output.table)
