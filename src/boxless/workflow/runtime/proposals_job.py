"""What the scripts that run a detector, or store one with a model, share."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from boxless.detection.detector import BackboneSource, ProposalSettings
from boxless.detection.frame_proposals import FrameProposals
from boxless.detection.kept_proposals import write_shard
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.job import Job


def proposal_settings(job: Job, values: Mapping[str, Any]) -> ProposalSettings:
    settings = ProposalSettings(**values)
    return settings.with_learned(*job.input.learned) if job.input.learned else settings


def describe(job: Job, given: Mapping[str, FrameProposals], pictures: pd.DataFrame) -> None:
    """Write the job's shard: the `given` boxes, with features from the source in its settings."""
    values = job.settings
    source = BackboneSource(**values) if "features" in values else proposal_settings(job, values)
    vocabulary, folder = Vocabulary.read(job.input.vocabulary), job.output.shard
    write_shard(pictures, vocabulary, source, lambda: job.device, folder, job.store, given=given)
