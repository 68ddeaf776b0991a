"""What made each result, kept with the results so that deleting .snakemake forgets nothing."""

import os
import shutil
from pathlib import Path

from boxless.storage.atomic import atomic_path

RECORDS = Path("results/.records")
DIGESTS, JOBS = RECORDS / "digests", RECORDS / "jobs"
_SNAKEMAKES = Path(".snakemake/metadata")  # no setting moves it, so it becomes a link


def link_job_records(*, create: bool) -> None:
    """Only a run that starts a job may `create` the folder of results."""
    if _SNAKEMAKES.is_symlink():
        if JOBS.is_dir() and _SNAKEMAKES.resolve() == JOBS.resolve():
            return
        _SNAKEMAKES.unlink()
    if not JOBS.is_dir():
        if not create:
            return
        with atomic_path(JOBS) as partial:
            shutil.copytree(_SNAKEMAKES, partial)
    shutil.rmtree(_SNAKEMAKES, ignore_errors=True)
    # Without this folder, Snakemake takes the records for those of an older version of itself.
    _SNAKEMAKES.with_name("incomplete").mkdir(parents=True, exist_ok=True)
    _SNAKEMAKES.symlink_to(os.path.relpath(JOBS.resolve(), _SNAKEMAKES.parent.resolve()))
