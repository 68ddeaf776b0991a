"""Which jobs of a run are waiting, running and done. Times are in seconds."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic

from boxless.core.progress import Reading, read_meter
from boxless.workflow.terminal.meters import FOLDER, meter_of
from boxless.workflow.terminal.outline import Outline, PlannedJob, Stage


@dataclass
class JobState:
    plan: PlannedJob
    started: float | None = None  # None unless it is running
    seconds: float | None = None  # set when it is done
    reading: Reading = field(default_factory=Reading)

    def __str__(self) -> str:
        return f"{self.plan.stage} {self.plan.label}".strip()

    @property
    def is_done(self) -> bool:
        return self.seconds is not None

    @property
    def is_running(self) -> bool:
        return self.started is not None

    @property
    def reused_all(self) -> bool:
        """A job reused all if it had no need to run, or found its outputs kept."""
        return not self.plan.must_run or bool(self.reading.reused and not self.reading.computed)

    @property
    def share(self) -> float:
        return 1 if self.is_done else self.reading.share

    def activity(self) -> str:
        """Say how far the job's loop has come, and how long that loop has left at its pace."""
        words, left = self.reading.words, self.reading.seconds_left
        return f"{words}, about {clock(left)} left" if left else words

    def read_meter(self) -> None:
        if self.plan.log:
            self.reading = read_meter(meter_of(self.plan.log)) or self.reading

    def clear_meter(self) -> None:
        if self.plan.log:
            meter_of(self.plan.log).unlink(missing_ok=True)


class Progress:
    def __init__(self, outline: Outline, now: Callable[[], float] = monotonic) -> None:
        self.jobs = {number: JobState(plan) for number, plan in outline.jobs.items()}
        self.to_run = [job for job in self.jobs.values() if job.plan.must_run]
        self.stages: dict[Stage, list[JobState]] = defaultdict(list)
        for job in self.to_run:
            self.stages[job.plan.stage].append(job)
        self._now, self._began = now, now()
        FOLDER.mkdir(parents=True, exist_ok=True)

    @property
    def elapsed(self) -> float:
        return self._now() - self._began

    @property
    def done(self) -> int:
        return sum(job.is_done for job in self.to_run)

    @property
    def running(self) -> list[JobState]:
        return [job for job in self.to_run if job.is_running]

    def start(self, job: JobState) -> None:
        job.started = self._now()
        job.clear_meter()  # a killed run may have left one

    def fail(self, job: JobState) -> None:
        job.started, job.reading = None, Reading()

    def finish(self, job: JobState) -> None:
        job.seconds = 0 if job.started is None else self._now() - job.started
        job.started = None
        job.read_meter()
        job.clear_meter()


def reuse_of(jobs: Sequence[JobState]) -> str:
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
