"""Progress for a file or a pipe: a line for each job that ends, and few between."""

import sys
from contextlib import suppress
from typing import TextIO

from boxless.core.errors import some_of
from boxless.workflow.terminal.progress import PlannedJob, Run, clock, joined, reuse_of

SECONDS_OF_SILENCE = 300


class PlainView:
    def __init__(self, run: Run) -> None:
        self.run, self._spoke_at = run, 0.0

    def say(self, text: str, level: int = 0) -> None:
        self._spoke_at = self.run.elapsed
        write(text, sys.stderr)

    def finished(self, job: PlannedJob) -> None:
        self._report(joined(f"{job}: done in {clock(job.seconds or 0)}", reuse_of([job])))

    def refresh(self) -> None:
        if self.run.elapsed - self._spoke_at >= SECONDS_OF_SILENCE:
            running = self.run.running
            self._report(some_of(f"{job} ({job.activity() or 'started'})" for job in running))

    def stop(self) -> None:
        pass

    def _report(self, news: str) -> None:
        total = str(len(self.run.to_run))
        self.say(f"[{self.run.done:{len(total)}}/{total}] {news}")


def write(text: str, stream: TextIO) -> None:
    with suppress(OSError):  # the reader of a pipe may have gone
        encoded = text.encode(stream.encoding, "backslashreplace")
        print(encoded.decode(stream.encoding), file=stream, flush=True)
