from boxless.localization.settings import TransferSettings
from boxless.localization.source.parameters import learn_parameters, measure_validation
from boxless.localization.source.relations import class_similarity
from boxless.localization.source.segmenter import Segmenter
from boxless.localization.tables import (
    CLASSES,
    COOCCURRENCE,
    IMAGE_LABELS,
    IMAGES,
    TRUE_BOXES,
    boxes_of,
)
from boxless.localization.transfer.maps import class_relations
from boxless.storage.csv_files import write_csv
from boxless.storage.image_arrays import ImageArrays
from boxless.workflow.runtime.job import running

with running(snakemake) as job:
    job.skip_if_kept()
    files, settings = job.input, TransferSettings(**job.settings["transfer"])
    images, segmenter = IMAGES.read(files.images), Segmenter.load(files.segmenter)
    truth = boxes_of(TRUE_BOXES.read(files.truth), images, "test")
    whole, maps = (ImageArrays(files.feature_maps, name) for name in ("whole", "map"))
    training = IMAGE_LABELS.read(files.labels)
    similarity = class_similarity(truth, whole, training, whole, files.wordnet, {})
    relations = COOCCURRENCE.read(files.cooccurrence), CLASSES.read(files.classes)
    validation = measure_validation(
        truth,
        images,
        ImageArrays(files.windows, "windows"),
        lambda image: segmenter.logits(maps[image]),
        class_relations(similarity, *relations, settings.neighbours),
    )
    parameters, search = learn_parameters(validation, settings)
    parameters.write(job.output.parameters)
    write_csv(search, job.output.search)
