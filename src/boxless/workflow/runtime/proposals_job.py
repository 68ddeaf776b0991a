"""What the scripts that run a detector, or store one with a model, share."""

from collections.abc import Mapping
from typing import Any

from boxless.detection.detector import BackboneSource, ProposalSettings
from boxless.detection.frame_proposals import FrameBoxes
from boxless.detection.kept_proposals import write_described_shard
from boxless.tables import PICTURES
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import Job


def proposal_settings(job: Job, values: Mapping[str, Any]) -> ProposalSettings:
    settings = ProposalSettings(**values)
    return settings.with_learned(*job.input.learned) if job.input.learned else settings


def describe(job: Job, given: Mapping[str, FrameBoxes]) -> None:
    """Write the job's shard: the `given` boxes, with features from the source in its settings."""
    values = job.settings
    source = BackboneSource(**values) if "features" in values else proposal_settings(job, values)
    pictures, vocabulary = PICTURES.read(job.input.pictures), Vocabulary.read(job.input.vocabulary)
    write_described_shard(
        pictures, given, vocabulary, source, lambda: job.device, job.output.shard, job.store
    )
