"""What the scripts of localization's methods and detectors share."""

from collections.abc import Iterable, Mapping
from typing import Any

from boxless.localization.method import LabelledImages
from boxless.localization.settings import Localizer
from boxless.localization.tables import IMAGE_LABELS, IMAGES, positives
from boxless.workflow.runtime.job import Job


def task_of(job: Job, localizer: Mapping[str, Any], stages: Iterable[str]) -> LabelledImages:
    return LabelledImages(
        images=IMAGES.read(job.input.images),
        labels=positives(IMAGE_LABELS.read(job.input.labels)),
        localizer=Localizer.from_sections(localizer),
        device=lambda: job.device,
        files=job.files(["classes", "labels", *stages]),
        progress=job.progress,
    )
