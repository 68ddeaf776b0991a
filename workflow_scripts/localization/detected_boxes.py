from boxless.localization.learning.fast_rcnn import FastRcnn, detect
from boxless.localization.tables import DETECTED_BOXES, IMAGES
from boxless.storage.image_arrays import ImageArrays
from boxless.workflow.job import running

with running(snakemake) as job:
    job.skip_if_kept()
    images = IMAGES.read(job.input.images)
    detections = detect(
        FastRcnn.load(job.input.detector).to(job.device),
        images[images["split"] == "test"],
        ImageArrays(job.input.feature_maps, "trunk"),
        ImageArrays(job.input.windows, "windows"),
    )
    DETECTED_BOXES.write(detections, job.output.detections)
