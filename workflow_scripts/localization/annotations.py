from boxless.data.media.extraction import on_disk
from boxless.localization.image_set import image_set
from boxless.tables import EXCLUSIONS, FRAMES, PICTURES, WEAK_LABELS
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    image_set(
        Vocabulary.read(job.input.vocabulary),
        FRAMES.read(job.input.frames),
        WEAK_LABELS.read(job.input.weak_labels),
        on_disk(PICTURES.read(job.input.pictures)),
        EXCLUSIONS.read(job.input.exclusions),
    ).write(job.output.images.parent)
