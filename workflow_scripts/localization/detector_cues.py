from boxless.localization.learning.fast_rcnn import FastRcnn
from boxless.localization.settings import NEAREST_DETECTORS
from boxless.localization.tables import IMAGE_LABELS, label_names, positives
from boxless.localization.transfer.cues import detector_cues
from boxless.localization.transfer.source_model import read_class_relations
from boxless.storage.image_arrays import ImageArrays, write_image_arrays
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    job.skip_if_kept()
    labels = positives(IMAGE_LABELS.read(job.input.labels))
    detector = FastRcnn.load(job.input.source_detector).to(job.device)
    trunks = ImageArrays(job.input.feature_maps, "trunk")
    windows = ImageArrays(job.input.windows, "windows")
    tables = job.input.similarity, job.input.source_cooccurrence, job.input.source_classes
    cues = detector_cues(
        labels,
        lambda image: detector.score(trunks[image], windows[image])[0].numpy(),
        read_class_relations(*tables, NEAREST_DETECTORS),
        NEAREST_DETECTORS,
    )
    write_image_arrays(label_names(labels), cues, job.output.cues)
