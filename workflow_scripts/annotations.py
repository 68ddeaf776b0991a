from boxless.data.annotations import read_annotations, write_annotations, write_masks
from boxless.data.format import AnnotationSettings
from boxless.workflow.job import running

with running(snakemake) as job:
    annotations = read_annotations(AnnotationSettings(**job.settings["annotations"]))
    write_annotations(annotations, job.output.frames.parent)
    write_masks(annotations, job.output.masks)
