from boxless.localization.settings import source_model_stages
from boxless.localization.tables import IMAGE_LABELS, label_names, positives
from boxless.localization.transfer.source_model import SourceModel
from boxless.storage.image_arrays import ImageArrays, write_image_arrays
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    job.skip_if_kept()
    labels = positives(IMAGE_LABELS.read(job.input.labels))
    source_model = SourceModel(job.input.similarity, **job.files(source_model_stages("")))
    maps = ImageArrays(job.input.feature_maps, "map")
    windows = ImageArrays(job.input.windows, "windows")
    cues = (
        source_model.terms(maps[image], name, windows[image]) for image, name in labels.to_numpy()
    )
    write_image_arrays(label_names(labels), cues, job.output.cues)
