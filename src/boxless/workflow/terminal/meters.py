"""Where the jobs of a run leave their progress for its terminal."""

import hashlib
import os
from pathlib import Path

FOLDER = Path(".snakemake/progress")
FOLLOWED = "BOXLESS_FOLLOWED"  # set for the jobs of a run whose terminal shows their progress


def meter_of(log: Path) -> Path:
    return FOLDER / hashlib.sha256(os.fsencode(log)).hexdigest()[:16]


def is_followed() -> bool:
    return FOLLOWED in os.environ


def follow_jobs() -> None:
    """Have the jobs that start from now on leave their faults to the run's ending."""
    os.environ[FOLLOWED] = "1"
