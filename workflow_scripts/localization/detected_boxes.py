from boxless.localization.located import load_locator
from boxless.localization.network import detect
from boxless.localization.tables import DETECTED_BOXES, IMAGES
from boxless.storage.image_arrays import ImageArrays
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    job.skip_if_kept()
    images, network = IMAGES.read(job.input.images), load_locator(job.input.detector).to(job.device)
    files = job.files(network.stages.values())
    stored = {name: ImageArrays(files[stage], name) for name, stage in network.stages.items()}
    detections = detect(network, images[images["split"] == "test"], stored)
    DETECTED_BOXES.write(detections, job.output.detections)
