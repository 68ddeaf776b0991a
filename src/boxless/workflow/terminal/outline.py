"""What the terminal knows of a run. It comes from the graph of jobs, so it names no rule."""

import os
from pathlib import Path
from typing import Any

from boxless.config.configuration import Config
from boxless.workflow.terminal.progress import PlannedJob, Run, meter_of


def outline_of(config: Config, workflow: Any) -> Run:
    """Call it while no job runs. A rule that only gathers targets is left out."""
    dag = workflow.dag
    levels = (sorted(level, key=lambda job: list(job.output)) for level in dag.toposorted())
    jobs = [job for level in levels for job in level if job.output]
    datasets = {job.wildcards.get("dataset") for job in jobs} & config.values.datasets.keys()
    return Run(
        jobs={dag.jobid(job): _planned(job, must_run=dag.needrun(job)) for job in jobs},
        targets=tuple(sorted({path for job in dag.targetjobs for path in _asked_of(job, dag)})),
        typed_targets=frozenset(map(str, workflow.dag_settings.targets)),
        is_synthetic=any(config.format(name).rendered_to for name in datasets),
        folder=Path(os.path.relpath(Path.cwd(), workflow.rundir)),
    )


def _planned(job: Any, *, must_run: bool) -> PlannedJob:
    wildcards = dict(job.wildcards.items())
    stage = f"{wildcards.pop('dataset', '')} {job.name}".strip()
    label = " ".join(value.strip("/") for value in wildcards.values() if value)
    meter = meter_of(Path(job.log[0])) if job.log else None
    return PlannedJob(job.name, stage, label, tuple(map(Path, job.output)), meter, must_run)


def _asked_of(job: Any, dag: Any) -> set[Path]:
    """Return the outputs that were named, or else all that the job makes or gathers."""
    outputs = set(map(Path, job.output))
    return outputs & set(map(Path, dag.targetfiles)) or outputs or set(map(Path, job.input))
