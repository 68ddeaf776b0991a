"""What several of localization's scripts share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from boxless.core.boxes import Floats
from boxless.localization.settings import METHODS, BackboneSettings, CueWeights, FastRcnnSettings
from boxless.localization.tables import CLASSES, IMAGES, things_and_stuff
from boxless.localization.transfer.cues import prior
from boxless.storage.image_arrays import ImageArrays
from boxless.workflow.job import Job

if TYPE_CHECKING:
    from boxless.localization.learning.deep_mil import DetectorTrainer


def prior_of(job: Job, labels: pd.DataFrame) -> Floats:
    return prior(
        labels,
        METHODS[job.wildcards.method],
        CueWeights(**job.settings["weights"]),
        ImageArrays(job.input.windows, "objectness"),
        job.input.transfer_cues,
        job.input.detector_cues,
    )


def detector_trainer_of(job: Job) -> DetectorTrainer:
    from boxless.localization.learning.deep_mil import DetectorTrainer  # Basic MIL needs none

    return DetectorTrainer(
        classes=things_and_stuff(CLASSES.read(job.input.classes))[0],
        images=IMAGES.read(job.input.images),
        windows=ImageArrays(job.input.windows, "windows"),
        trunks=ImageArrays(job.input.feature_maps, "trunk"),
        maps=ImageArrays(job.input.feature_maps, "map"),
        backbone=BackboneSettings(**job.settings["backbone"]),
        settings=FastRcnnSettings(**job.settings["fast_rcnn"]),
        seed=job.settings["seed"],
        device=job.device,
    )
