"""The logger plug-in. Snakemake imports it for every workflow, so it loads little until used."""

import logging
import os
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from threading import RLock, Thread
from time import sleep
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase

from boxless.workflow.terminal import FOLLOWED
from boxless.workflow.terminal.plain import PlainView, write
from boxless.workflow.terminal.progress import Run

NOTHING_TO_DO = "Nothing to be done"
# What Snakemake says in every run. Any message that is not listed here is shown.
ROUTINE_EVENTS = {
    *(LogEvent.WORKFLOW_STARTED, LogEvent.RESOURCES_INFO, LogEvent.RUN_INFO),
    *(LogEvent.JOB_STARTED, LogEvent.PROGRESS),
}
ROUTINE = (
    *("Assuming unrestricted shared", "Building DAG of jobs", "Using shell:"),
    *("Conda environments: ignored", "Activating conda environment", "Select jobs to execute"),
)
SECONDS_BETWEEN_REFRESHES = 0.5
# The ending says these. Status 1 is Python's, and comes with words of the job's own.
SAID_BETTER = re.compile(
    r"Complete log\(s\)|Elapsed time|Shutting down|Exiting because a job execution failed"
    r"|Removing output files of failed job|WorkflowError:\s+At least one job did not complete"
    r"|RuleException:\s+CalledProcessError.* returned non-zero exit status (1|130)\.",
    re.DOTALL,
)


@dataclass
class LogHandlerSettings(LogHandlerSettingsBase):
    full: bool = field(
        default=False, metadata={"help": "Print Snakemake's own log in place of the progress."}
    )


class LogHandler(LogHandlerBase):
    """Snakemake calls `emit` from a thread of its own, and `close` once all is emitted."""

    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.outline: Callable[[], Run] | None = None  # given by the Snakefile
        self.run: Run | None = None
        self.has_failed = self._is_cancelled = self._is_up_to_date = False
        self._view: PlainView | None = None
        self._logs: list[str] = []
        self._drawing = RLock()

    @property
    def writes_to_stream(self) -> bool:
        """Where this is false, Snakemake prints as it does without the plug-in."""
        asked, own = self.common_settings, self.settings
        is_full = isinstance(own, LogHandlerSettings) and own.full
        flags = (asked.dryrun, asked.quiet, asked.verbose, asked.debug_dag, asked.printshellcmds)
        return not (is_full or any(flags))

    def begin(self, workflow: Any) -> None:
        """Follow the jobs, of which the first is about to start."""
        if not self.outline or self.common_settings.quiet:
            return
        self.run, self._logs = self.outline(), workflow.logger_manager.get_logfile()
        if not self.writes_to_stream:
            return
        os.environ[FOLLOWED] = "1"
        count = len(self.run.to_run)
        opening = f"boxless {version('boxless')}: {count} {'job' if count == 1 else 'jobs'} to run"
        if count and sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown"):
            from boxless.workflow.terminal.live import LiveView

            self._view = LiveView(self.run, coloured=not self.common_settings.nocolor)
            self._view.say(opening)
        else:
            self._view = PlainView(self.run)
            self._view.say(f"{opening}, from {workflow.main_snakefile}")
        Thread(target=self._keep_refreshing, args=[self.run], daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        try:
            message, event = record.getMessage(), getattr(record, "event", None)
            self._is_up_to_date |= message.startswith(NOTHING_TO_DO)
            self._is_cancelled |= message.startswith("Terminating processes on user")
            with self._drawing:
                if self.run and (self._follow(self.run, record) or SAID_BETTER.match(message)):
                    return
                is_routine = event in ROUTINE_EVENTS or message.startswith(ROUTINE)
                if self.writes_to_stream and not is_routine:
                    self._relay(record)
        except Exception:  # or the thread would end, and every later message be lost
            self.handleError(record)

    def close(self) -> None:
        run, outline, asked = self.run, self.outline, self.common_settings
        self.run = self.outline = None  # Python closes each handler again as it exits
        try:
            with self._drawing:
                view, self._view = self._view, None
                if view:
                    view.stop()
            if not run and outline and self._is_up_to_date and not (asked.dryrun or asked.quiet):
                run = outline()
            if run:
                from boxless.workflow.terminal.ending import closing_words, words_of_a_stop

                if self.has_failed or run.done < len(run.to_run):
                    write(words_of_a_stop(run, self._logs), sys.stderr)
                else:
                    write(closing_words(run), sys.stdout)
        except Exception:  # Snakemake would hide it
            traceback.print_exc()
        super().close()

    def _follow(self, run: Run, record: logging.LogRecord) -> bool:
        """Take note of a job's start or end, and return whether that deals with the message."""
        fields = vars(record)
        event = fields.get("event")
        job = run.jobs.get(fields.get("jobid", fields.get("job_id", -1)))
        if job and event == LogEvent.JOB_INFO:
            run.start(job)
        elif job and event == LogEvent.JOB_FINISHED:
            run.finish(job)
            if self._view:
                self._view.finished(job)
        elif job and event == LogEvent.JOB_ERROR:
            # Snakemake reports a failure twice, and a cancelled job as failed.
            if job.is_running and self._view and not self._is_cancelled:
                line, cause = f"failed {job}: see {', '.join(fields['log'])}", fields["rule_msg"]
                self._view.say(f"{line}\n{cause}" if cause else line, logging.ERROR)
            run.fail(job)
            return not self.common_settings.show_failed_logs
        return event in (LogEvent.JOB_INFO, LogEvent.JOB_FINISHED)

    def _relay(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        if text in ("", "None"):  # an event with no message
            return
        if self._view:
            self._view.say(text, record.levelno)
        else:
            write(text, sys.stderr)

    def _keep_refreshing(self, run: Run) -> None:
        while self._view:
            sleep(SECONDS_BETWEEN_REFRESHES)
            with self._drawing:
                for job in run.running:
                    job.read_meter()
                if self._view:
                    self._view.refresh()
