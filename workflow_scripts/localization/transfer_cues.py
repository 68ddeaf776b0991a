from boxless.dag.job import running
from boxless.localization.arrays import ImageArrays, write_image_arrays
from boxless.localization.tables import IMAGE_LABELS, label_names, positives
from boxless.localization.transfer.knowledge import Knowledge

with running(snakemake) as job:
    labels, knowledge = positives(IMAGE_LABELS.read(job.input.labels)), Knowledge(vars(job.input))
    maps = ImageArrays(job.input.feature_maps, "map")
    windows = ImageArrays(job.input.windows, "windows")
    cues = (knowledge.terms(maps[image], name, windows[image]) for image, name in labels.to_numpy())
    write_image_arrays(label_names(labels), cues, job.output.cues)
