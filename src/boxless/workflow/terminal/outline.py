"""What the terminal knows of a run. It comes from the graph of jobs, so it names no rule."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from boxless.config.configuration import Config


class Stage(NamedTuple):
    dataset: str
    rule: str

    def __str__(self) -> str:
        return f"{self.dataset} {self.rule}".strip()


@dataclass(frozen=True)
class PlannedJob:
    stage: Stage
    label: str  # tells it from the other jobs of its stage
    outputs: tuple[Path, ...]
    log: Path | None = None
    must_run: bool = True


@dataclass(frozen=True)
class Outline:
    jobs: dict[int, PlannedJob]  # by Snakemake's number, each after those that it needs
    targets: tuple[Path, ...] = ()
    typed_targets: frozenset[str] = frozenset()
    synthetic: frozenset[str] = frozenset()  # datasets
    folder: Path = Path()  # the working directory, from where the command was typed

    @property
    def outputs(self) -> list[Path]:
        return [path for job in self.jobs.values() for path in job.outputs]


def outline_of(config: Config, workflow: Any) -> Outline:
    """Call it while no job runs. A rule that only gathers targets is left out."""
    dag = workflow.dag
    ordered = (job for level in dag.toposorted() for job in sorted(level, key=_names))
    jobs = {
        dag.jobid(job): PlannedJob(
            Stage(job.wildcards.get("dataset", ""), job.name),
            " ".join(v.strip("/") for k, v in job.wildcards.items() if v and k != "dataset"),
            tuple(map(Path, job.output)),
            Path(job.log[0]) if job.log else None,
            dag.needrun(job),
        )
        for job in ordered
        if job.output
    }
    named = {Path(name) for name in dag.targetfiles}
    targets = {
        path
        for job in dag.targetjobs
        for paths in [set(map(Path, job.output or job.input))]
        for path in (job.output and paths & named) or paths
    }
    datasets = {job.stage.dataset for job in jobs.values()} & config.values.datasets.keys()
    return Outline(
        jobs,
        tuple(sorted(targets)),
        frozenset(map(str, workflow.dag_settings.targets)),
        frozenset(name for name in datasets if config.format(name).rendered_to),
        Path(os.path.relpath(Path.cwd(), workflow.rundir)),
    )


def _names(job: Any) -> list[str]:
    return list(map(str, job.output))
