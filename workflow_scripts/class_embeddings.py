from boxless.scene_graphs.models.class_embeddings import CLASS_EMBEDDINGS, embed_classes
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    job.skip_if_kept()
    classes = Vocabulary.read(job.input.vocabulary).classes
    CLASS_EMBEDDINGS.write(embed_classes(classes, **job.settings), job.output.table)
