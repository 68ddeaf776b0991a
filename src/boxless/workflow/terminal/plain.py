"""Progress for a file or a pipe: a line for each job that ends, and few between."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TextIO

from boxless.core.errors import some_of
from boxless.workflow.terminal.progress import JobState, Progress, clock

SECONDS_OF_SILENCE = 300


class PlainView:
    def __init__(self, progress: Progress) -> None:
        self.progress, self._spoke_at = progress, 0.0

    def say(self, text: str, level: int = 0) -> None:
        self._spoke_at = self.progress.elapsed
        write(text, sys.stderr)

    def finished(self, job: JobState) -> None:
        self._report(f"{name_of(job)}: done in {clock(job.seconds or 0)}{reuse_of([job])}")

    def refresh(self) -> None:
        if self.progress.elapsed - self._spoke_at >= SECONDS_OF_SILENCE:
            self._report(
                some_of(
                    f"{name_of(job)} ({job.reading.words if job.reading else 'started'})"
                    for job in self.progress.to_run
                    if job.is_running
                )
            )

    def stop(self) -> None:
        pass

    def _report(self, news: str) -> None:
        total, left = str(len(self.progress.to_run)), str(self.progress.time_left())
        self.say(f"[{self.progress.done:{len(total)}}/{total}] {news}{left and f'; {left}'}")


def write(text: str, stream: TextIO) -> None:
    with suppress(OSError):  # the reader of a pipe may have gone
        encoded = text.encode(stream.encoding, "backslashreplace")
        print(encoded.decode(stream.encoding), file=stream, flush=True)


def name_of(job: JobState) -> str:
    return f"{job.plan.stage} {job.plan.label}".strip()


def reuse_of(jobs: Sequence[JobState]) -> str:
    computed, reused = sum(job.computed for job in jobs), sum(job.reused for job in jobs)
    if all(job.reused_all for job in jobs):
        return ", all reused"
    return f", {reused:,} of {computed + reused:,} reused" if reused else ""
