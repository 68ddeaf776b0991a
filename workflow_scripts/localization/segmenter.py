from boxless.localization.settings import SegmenterSettings
from boxless.localization.source.segmenter import segmentation_iou, train_segmenter
from boxless.localization.tables import CLASSES, IMAGES, images_of
from boxless.storage.csv_files import write_csv
from boxless.storage.image_arrays import ImageArrays
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    job.skip_if_kept()
    images, classes = IMAGES.read(job.input.images), CLASSES.read(job.input.classes)["class_name"]
    arrays = ImageArrays(job.input.feature_maps, "map"), ImageArrays(job.input.masks, "mask")
    settings, seed = SegmenterSettings(**job.settings["segmenter"]), job.settings["seed"]
    training, validation = images_of(images, "train"), images_of(images, "test")
    segmenter = train_segmenter(
        training, *arrays, len(classes), settings, seed, job.device, job.progress
    )
    segmenter.save(job.output.segmenter, job.settings["backbone"])
    write_csv(segmentation_iou(segmenter, validation, *arrays, list(classes)), job.output.iou)
