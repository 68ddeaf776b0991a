from boxless.data.annotations import read_annotations, write_annotations, write_masks
from boxless.data.format import AnnotationSettings
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    settings = AnnotationSettings(**job.settings["annotations"])
    # Through the store, so that a copy that was left out is watched for a change.
    annotations = read_annotations(settings, digest=job.store.digest)
    write_annotations(annotations, job.output.frames.parent)
    write_masks(annotations, job.output.masks)
