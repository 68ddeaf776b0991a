from boxless.data.annotations import read_annotations, write_annotations
from boxless.data.settings import AnnotationSettings
from boxless.workflow.job import running

with running(snakemake) as job:
    settings = AnnotationSettings(
        **{key: job.settings[key] for key in AnnotationSettings.model_fields}
    )
    write_annotations(read_annotations(settings), job.output.frames.parent)
