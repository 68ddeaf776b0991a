"""Which jobs of a run are waiting, running and done. Times are in seconds."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic

from boxless.core.progress import Reading, read_meter

METERS = Path(".snakemake/progress")


@dataclass
class PlannedJob:
    rule: str
    stage: str  # its dataset and its rule
    label: str = ""  # tells it from the other jobs of its stage
    outputs: tuple[Path, ...] = ()
    meter: Path | None = None
    must_run: bool = True
    started: float | None = None  # None unless it is running
    seconds: float | None = None  # set when it is done
    reading: Reading = field(default_factory=Reading)

    def __str__(self) -> str:
        return f"{self.stage} {self.label}".strip()

    @property
    def is_done(self) -> bool:
        return self.seconds is not None

    @property
    def is_running(self) -> bool:
        return self.started is not None

    @property
    def reused_all(self) -> bool:
        """A job reused all if it had no need to run, or found its outputs kept."""
        return not self.must_run or bool(self.reading.reused and not self.reading.computed)

    @property
    def share(self) -> float:
        return 1 if self.is_done else self.reading.share

    def activity(self) -> str:
        """Say how far the job's loop has come, and how long that loop has left at its pace."""
        words, left = self.reading.words, self.reading.seconds_left
        return f"{words}, about {clock(left)} left" if left else words

    def read_meter(self) -> None:
        if self.meter:
            self.reading = read_meter(self.meter) or self.reading


@dataclass
class Run:
    jobs: dict[int, PlannedJob]  # by Snakemake's number, each after those that it needs
    targets: tuple[Path, ...] = ()
    typed_targets: frozenset[str] = frozenset()
    is_synthetic: bool = False  # whether it uses a rendered dataset
    folder: Path = Path()  # the working directory, from where the command was typed
    now: Callable[[], float] = monotonic

    def __post_init__(self) -> None:
        self.outputs = [path for job in self.jobs.values() for path in job.outputs]
        self.to_run = [job for job in self.jobs.values() if job.must_run]
        self.stages: dict[str, list[PlannedJob]] = defaultdict(list)
        for job in self.to_run:
            self.stages[job.stage].append(job)
        self._began = self.now()

    @property
    def elapsed(self) -> float:
        return self.now() - self._began

    @property
    def done(self) -> int:
        return sum(job.is_done for job in self.to_run)

    @property
    def running(self) -> list[PlannedJob]:
        return [job for job in self.to_run if job.is_running]

    def start(self, job: PlannedJob) -> None:
        job.started = self.now()
        if job.meter:
            METERS.mkdir(parents=True, exist_ok=True)
            job.meter.unlink(missing_ok=True)  # an earlier run may have left one

    def fail(self, job: PlannedJob) -> None:
        job.started, job.reading = None, Reading()

    def finish(self, job: PlannedJob) -> None:
        job.seconds = 0 if job.started is None else self.now() - job.started
        job.started = None
        job.read_meter()


def meter_of(log: Path) -> Path:
    """Name the file through which the job that has this log reports its progress."""
    return METERS / hashlib.sha256(os.fsencode(log)).hexdigest()[:16]


def reuse_of(jobs: Sequence[PlannedJob]) -> str:
    """Say how much of their work the jobs reused, or nothing if they computed all of it."""
    if all(job.reused_all for job in jobs):
        return "all reused"
    reused = sum(job.reading.reused for job in jobs)
    wanted = reused + sum(job.reading.computed for job in jobs)
    return f"{reused:,} of {wanted:,} reused" if reused else ""


def joined(*parts: str) -> str:
    return ", ".join(part for part in parts if part)


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60} h {minutes % 60:02} min" if minutes >= 60 else f"{minutes}:{rest:02}"
