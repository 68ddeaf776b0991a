from boxless.localization.source.relations import class_similarity
from boxless.localization.tables import IMAGE_LABELS, SIMILARITY
from boxless.storage.image_arrays import ImageArrays
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    similarity = class_similarity(
        IMAGE_LABELS.read(job.input.labels),
        ImageArrays(job.input.feature_maps, "whole"),
        IMAGE_LABELS.read(job.input.source_labels),
        ImageArrays(job.input.source_feature_maps, "whole"),
        job.input.wordnet,
        job.settings["synonyms"],
    )
    SIMILARITY.write(similarity, job.output.table)
