"""Which jobs have run, and how long the rest will take. Times are in seconds."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from time import monotonic
from typing import NamedTuple

from boxless.core.errors import BoxlessError
from boxless.storage.documents import read_document, write_document
from boxless.workflow.terminal.meters import Meter, Reading
from boxless.workflow.terminal.outline import Outline, PlannedJob, Stage

PACES, FORMAT_VERSION = Path(".snakemake/paces.json"), 1
LEAST_SECONDS = 2  # of a job that has never been timed: it must start Python
REUSE = re.compile(r"Computed (\d+) and reused (\d+)\.")  # as `log_reuse` writes it


@dataclass
class JobState:
    plan: PlannedJob
    started: float | None = None  # None again once it has failed
    seconds: float | None = None  # set when it is done
    reading: Reading | None = None
    computed: int = 0  # frames, labels or whole outputs, where the job keeps its work
    reused: int = 0

    @property
    def is_done(self) -> bool:
        return self.seconds is not None

    @property
    def is_running(self) -> bool:
        return self.started is not None and not self.is_done

    @property
    def reused_all(self) -> bool:
        return not self.plan.must_run or bool(self.reused and not self.computed)

    @property
    def share(self) -> float:
        return 1 if self.is_done else self.reading.share if self.reading else 0


class TimeLeft(NamedTuple):
    seconds: float
    is_known: bool  # or else some jobs have never been timed, and count as quick ones

    def __str__(self) -> str:
        if self.seconds < 1:
            return ""
        return f"{'about' if self.is_known else 'at least'} {clock(self.seconds)} left"


class Progress:
    def __init__(self, outline: Outline, now: Callable[[], float] = monotonic) -> None:
        self.jobs = {number: JobState(plan) for number, plan in outline.jobs.items()}
        self.to_run = [job for job in self.jobs.values() if job.plan.must_run]
        self.stages: dict[Stage, list[JobState]] = defaultdict(list)
        for job in self.to_run:
            self.stages[job.plan.stage].append(job)
        self._now, self._began = now, now()
        self._earlier_paces = _stored_paces()

    @property
    def elapsed(self) -> float:
        return self._now() - self._began

    @property
    def done(self) -> int:
        return sum(job.is_done for job in self.to_run)

    def start(self, job: JobState) -> None:
        job.started = self._now()
        if job.plan.log:
            Meter(job.plan.log).clear()  # a killed run may have left one

    def fail(self, job: JobState) -> None:
        job.started = job.reading = None

    def finish(self, job: JobState) -> None:
        job.seconds = self._age(job)
        if log := job.plan.log:
            with suppress(OSError):
                Meter(log).clear()
                for computed, reused in REUSE.findall(log.read_text("utf-8", "replace")):
                    job.computed += int(computed)
                    job.reused += int(reused)

    def read_meters(self) -> None:
        for job in self.to_run:
            if job.is_running and job.plan.log:
                job.reading = Meter(job.plan.log).read() or job.reading

    def time_left(self, stage: Stage | None = None) -> TimeLeft:
        """Of one stage or of the run, with as many jobs at once as there are, or have been."""
        jobs = self.stages[stage] if stage else self.to_run
        paces = {each: self._pace(each) for each in {job.plan.stage for job in jobs}}
        left = [self._left(job, paces[job.plan.stage]) for job in jobs if not job.is_done]
        at_once = max(1.0, sum(job.is_running for job in jobs))
        if not stage and self.elapsed:
            at_once = max(at_once, sum(map(self._age, jobs)) / self.elapsed)
        seconds = [each.seconds for each in left]
        return TimeLeft(max([sum(seconds) / at_once, *seconds]), all(e.is_known for e in left))

    def save_paces(self) -> None:
        """For the next run's estimates."""
        paces = {str(stage): pace for stage, jobs in self.stages.items() if (pace := _mean(jobs))}
        if paces:
            with suppress(BoxlessError, OSError):
                write_document({"seconds": self._earlier_paces | paces}, PACES, FORMAT_VERSION)

    def _age(self, job: JobState) -> float:
        if job.seconds is not None:
            return job.seconds
        return 0 if job.started is None else self._now() - job.started

    def _pace(self, stage: Stage) -> float | None:
        """A job's time: that of this run's finished jobs, its running ones, or the last run's."""
        foreseen = [
            self._age(job) + job.reading.seconds_left
            for job in self.stages[stage]
            if job.is_running and job.reading and job.reading.seconds_left
        ]
        return (
            _mean(self.stages[stage])
            or (fmean(foreseen) if foreseen else None)
            or self._earlier_paces.get(str(stage))
        )

    def _left(self, job: JobState, pace: float | None) -> TimeLeft:
        if job.reading and job.reading.seconds_left:
            return TimeLeft(job.reading.seconds_left, is_known=True)
        return TimeLeft(max((pace or LEAST_SECONDS) - self._age(job), 0), is_known=pace is not None)


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60} h {minutes % 60:02} min" if minutes >= 60 else f"{minutes}:{rest:02}"


def _mean(jobs: Iterable[JobState]) -> float | None:
    """A job that reused work says nothing of how long the work takes."""
    times = [job.seconds for job in jobs if job.seconds is not None and not job.reused]
    return fmean(times) if times else None


def _stored_paces() -> dict[str, float]:
    try:
        return read_document(PACES, FORMAT_VERSION)["seconds"]
    except BoxlessError:
        return {}
