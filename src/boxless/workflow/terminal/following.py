"""A run from its first job to its ending."""

import logging
import os
import re
import sys
from collections.abc import Sequence
from importlib.metadata import version
from threading import Event, RLock, Thread
from typing import TYPE_CHECKING

from snakemake_interface_logger_plugins.common import LogEvent

from boxless.workflow.runtime.locks import failures
from boxless.workflow.terminal.ending import account_of_work, closing_words
from boxless.workflow.terminal.meters import follow_jobs
from boxless.workflow.terminal.outline import Outline
from boxless.workflow.terminal.plain import PlainView, write
from boxless.workflow.terminal.progress import JobState, Progress, clock

if TYPE_CHECKING:
    from boxless.workflow.terminal.live import LiveView

SECONDS_BETWEEN_REFRESHES = 0.5
# The ending says these. Status 1 is Python's, and comes with words of the job's own.
SAID_BETTER = re.compile(
    r"Complete log\(s\)|Elapsed time|Shutting down|Exiting because a job execution failed"
    r"|Removing output files of failed job|WorkflowError:\s+At least one job did not complete"
    r"|RuleException:\s+CalledProcessError.* returned non-zero exit status (1|130)\.",
    re.DOTALL,
)


class FollowedRun:
    def __init__(self, outline: Outline, logs: Sequence[str]) -> None:
        self.outline, self.logs, self.progress = outline, logs, Progress(outline)
        self.view: PlainView | LiveView | None = None
        self.has_failed = self._is_cancelled = False
        self._lock, self._ended = RLock(), Event()

    def show(self, snakefile: str, *, coloured: bool) -> None:
        follow_jobs()
        count = len(self.progress.to_run)
        opening = f"boxless {version('boxless')}: {count} {'job' if count == 1 else 'jobs'} to run"
        if count and sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown"):
            from boxless.workflow.terminal.live import LiveView

            self.view = LiveView(self.progress, coloured=coloured)
            self.view.say(opening)
        else:
            self.view = PlainView(self.progress)
            self.view.say(f"{opening}, from {snakefile}")
        Thread(target=self._keep_refreshing, args=[self.view], daemon=True).start()

    def tell(self, record: logging.LogRecord, with_failed_logs: bool) -> bool:
        """Take note of one of Snakemake's messages. Returns whether that has dealt with it."""
        fields = vars(record)
        event = fields.get("event")
        job = self.progress.jobs.get(fields.get("jobid", fields.get("job_id", -1)))
        self._is_cancelled |= record.getMessage().startswith("Terminating processes on user")
        with self._lock:
            if event == LogEvent.JOB_INFO and job:
                self.progress.start(job)
            elif event == LogEvent.JOB_FINISHED and job:
                self.progress.finish(job)
                if self.view:
                    self.view.finished(job)
            elif event == LogEvent.JOB_ERROR and job:
                self._fail(job, fields["rule_msg"], fields["log"])
                return not with_failed_logs
        is_of_a_job = event in (LogEvent.JOB_INFO, LogEvent.JOB_FINISHED)
        return is_of_a_job or bool(SAID_BETTER.match(record.getMessage()))

    def end(self) -> None:
        with self._lock:
            self._ended.set()
            if self.view:
                self.view.stop()
        progress = self.progress
        if not self.has_failed and progress.done == len(progress.to_run):
            write(closing_words(self.outline, progress), sys.stdout)
            return
        lines = [
            f"\nStopped after {clock(progress.elapsed)}, with {progress.done} of "
            f"{len(progress.to_run)} jobs done. The same command goes on from there.",
            *account_of_work(progress),
            *(f"Full log  {os.path.relpath(log)}" for log in self.logs),
            failures(),
        ]
        write("\n".join(filter(None, lines)), sys.stderr)

    def _fail(self, job: JobState, cause: str | None, logs: Sequence[str]) -> None:
        # Snakemake reports a failure twice, and a cancelled job as failed.
        if job.is_running and self.view and not self._is_cancelled:
            line = f"failed {job}: see {', '.join(logs)}"
            self.view.say(f"{line}\n{cause}" if cause else line, logging.ERROR)
        self.progress.fail(job)

    def _keep_refreshing(self, view: "PlainView | LiveView") -> None:
        while not self._ended.wait(SECONDS_BETWEEN_REFRESHES):
            with self._lock:
                if not self._ended.is_set():
                    for job in self.progress.running:
                        job.read_meter()
                    view.refresh()
