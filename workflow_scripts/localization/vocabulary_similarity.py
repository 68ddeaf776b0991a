from boxless.localization.source.relations import semantic_similarity
from boxless.localization.source.wordnet import WordNet
from boxless.localization.tables import IMAGE_LABELS, SIMILARITY, class_names
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    similarity = semantic_similarity(
        Vocabulary.read(job.input.vocabulary).classes,
        class_names(IMAGE_LABELS.read(job.input.source_labels)),
        WordNet(job.input.wordnet[0].parent),
        job.settings["synonyms"],
    )
    SIMILARITY.write(similarity, job.output.table)
