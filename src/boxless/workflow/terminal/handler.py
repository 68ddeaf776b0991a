"""The logger plug-in. Snakemake imports it for every workflow, so it loads the rest when used."""

import logging
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase

if TYPE_CHECKING:
    from boxless.workflow.terminal.following import FollowedRun
    from boxless.workflow.terminal.outline import Outline

NOTHING_TO_DO = "Nothing to be done"
# What Snakemake says in every run. Any message that is not listed here is shown.
ROUTINE_EVENTS = {
    *(LogEvent.WORKFLOW_STARTED, LogEvent.RESOURCES_INFO, LogEvent.RUN_INFO),
    *(LogEvent.JOB_STARTED, LogEvent.PROGRESS),
}
ROUTINE = (
    *("Assuming unrestricted shared", "Building DAG of jobs", "Using shell:"),
    *("Conda environments: ignored", "Select jobs to execute"),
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
        self.outline: Callable[[], Outline] | None = None  # given by the Snakefile
        self.run: FollowedRun | None = None
        self._is_up_to_date = False

    @property
    def writes_to_stream(self) -> bool:
        """If not, Snakemake prints as it does without this plug-in."""
        asked, own = self.common_settings, self.settings
        is_full = isinstance(own, LogHandlerSettings) and own.full
        flags = (asked.dryrun, asked.quiet, asked.verbose, asked.debug_dag, asked.printshellcmds)
        return not (is_full or any(flags))

    def begin(self, workflow: Any) -> None:
        """Follow the jobs, of which the first is about to start."""
        from boxless.workflow.terminal.following import FollowedRun

        if self.outline and not self.common_settings.quiet:
            self.run = FollowedRun(self.outline(), workflow.logger_manager.get_logfile())
            if self.writes_to_stream:
                self.run.show(workflow.main_snakefile, coloured=not self.common_settings.nocolor)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._is_up_to_date |= record.getMessage().startswith(NOTHING_TO_DO)
            is_told = self.run and self.run.tell(record, self.common_settings.show_failed_logs)
            if self.writes_to_stream and not is_told and not _is_routine(record):
                self._relay(record)
        except Exception:  # or the thread would end, and every later message be lost
            self.handleError(record)

    def close(self) -> None:
        run, outline = self.run, self.outline
        self.run = self.outline = None  # Python closes each handler again as it exits
        asked = self.common_settings
        try:
            if run:
                run.end()
            elif outline and self._is_up_to_date and not (asked.dryrun or asked.quiet):
                from boxless.workflow.terminal.following import FollowedRun

                FollowedRun(outline(), logs=[]).end()
        except Exception:  # Snakemake would hide it
            traceback.print_exc()
        super().close()

    def _relay(self, record: logging.LogRecord) -> None:
        from boxless.workflow.terminal.plain import write

        text = self.format(record)
        if text in ("", "None"):  # an event with no message
            return
        if self.run and self.run.view:
            self.run.view.say(text, record.levelno)
        else:
            write(text, sys.stderr)


def _is_routine(record: logging.LogRecord) -> bool:
    event = getattr(record, "event", None)
    return event in ROUTINE_EVENTS or record.getMessage().startswith(ROUTINE)
