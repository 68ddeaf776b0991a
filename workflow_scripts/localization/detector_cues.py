from boxless.dag.job import running
from boxless.localization.arrays import ImageArrays, write_image_arrays
from boxless.localization.learning.fast_rcnn import FastRcnn
from boxless.localization.tables import IMAGE_LABELS, label_names, positives
from boxless.localization.transfer.cues import detector_cues
from boxless.localization.transfer.knowledge import read_guides
from boxless.settings.localization import NEAREST_DETECTORS

with running(snakemake) as job:
    labels = positives(IMAGE_LABELS.read(job.input.labels))
    detector = FastRcnn.load(job.input.source_detector).to(job.device)
    trunks = ImageArrays(job.input.feature_maps, "trunk")
    windows = ImageArrays(job.input.windows, "windows")
    cues = detector_cues(
        labels,
        lambda image: detector.score(trunks[image], windows[image])[0].numpy(),
        read_guides(vars(job.input), NEAREST_DETECTORS),
        NEAREST_DETECTORS,
    )
    write_image_arrays(label_names(labels), cues, job.output.cues)
