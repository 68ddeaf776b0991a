from boxless.data.media.extraction import on_disk
from boxless.data.vocabulary import Vocabulary
from boxless.localization.image_set import image_set
from boxless.storage.tables import EXCLUSIONS, FRAMES, PICTURES, WEAK_LABELS
from boxless.workflow.job import running

with running(snakemake) as job:
    image_set(
        Vocabulary.read(job.input.vocabulary),
        FRAMES.read(job.input.frames),
        WEAK_LABELS.read(job.input.weak_labels),
        on_disk(PICTURES.read(job.input.pictures)),
        EXCLUSIONS.read(job.input.exclusions),
    ).write(job.output.images.parent)
