"""What the scripts that run a detector, or store one with a model, share."""

from collections.abc import Mapping
from typing import Any

from boxless.vision.detector import ProposalSettings
from boxless.workflow.job import Job


def proposal_settings(job: Job, values: Mapping[str, Any]) -> ProposalSettings:
    settings = ProposalSettings(**values)
    return settings.with_learned(*job.input.learned) if job.input.learned else settings
