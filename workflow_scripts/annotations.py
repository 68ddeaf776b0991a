from boxless.dag.job import running
from boxless.datasets.annotations import read_annotations, write_annotations
from boxless.settings.datasets import AnnotationSettings

with running(snakemake) as job:
    settings = AnnotationSettings(
        **{key: job.settings[key] for key in AnnotationSettings.model_fields}
    )
    write_annotations(read_annotations(settings), job.output.frames.parent)
