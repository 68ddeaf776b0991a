"""Progress for a terminal: finished stages scroll up, above bars for those under way."""

import logging
import os
import sys
from threading import Thread

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from boxless.core.errors import some_of
from boxless.workflow.terminal.plain import PlainView
from boxless.workflow.terminal.progress import PlannedJob, Run, clock, joined, reuse_of

STYLES = {logging.WARNING: "yellow", logging.ERROR: "red"}
BAR_WIDTH, LEAST_NAME_WIDTH = 10, 26  # in columns
SECONDS_FOR_LAST_WORDS = 1  # a job's orphan may hold the pipe open for ever


class LiveView(PlainView):
    def __init__(self, run: Run, *, coloured: bool) -> None:
        super().__init__(run)
        self._name_width = max(LEAST_NAME_WIDTH, *map(len, run.stages))
        self._screen = os.fdopen(
            os.dup(sys.stderr.fileno()), "w", encoding=sys.stderr.encoding, errors="replace"
        )
        self._console = Console(file=self._screen, no_color=None if coloured else True)
        self._live = Live(
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()
        self._console.show_cursor()  # or a killed run would leave it hidden

        # Jobs inherit the streams, and the next redrawing would erase what they print.
        source, sink = os.pipe()
        self._diverted = {stream: os.dup(stream) for stream in (1, 2) if os.isatty(stream)}
        for stream in self._diverted:
            os.dup2(sink, stream)
        os.close(sink)
        self._relay = Thread(target=self._relay_lines, args=[source], daemon=True)
        self._relay.start()

    def say(self, text: str, level: int = 0) -> None:
        self._console.print(Text.from_ansi(text, style=STYLES.get(level, "")), soft_wrap=True)

    def finished(self, job: PlannedJob) -> None:
        jobs = self.run.stages[job.stage]
        if all(each.is_done for each in jobs):
            seconds = sum(each.seconds or 0 for each in jobs)
            count = f" in {len(jobs)} jobs" if len(jobs) > 1 else ""
            line = f" {job.stage:{self._name_width}} {clock(seconds)}{count}"
            self.refresh()
            self._console.print(Text.assemble(("done", "green"), joined(line, reuse_of(jobs))))

    def refresh(self) -> None:
        columns, lines = os.get_terminal_size(self._screen.fileno())
        self._console.size = ((columns or 80) - len("^C"), lines or 24)  # or its echo would wrap
        self._live.update(self._picture(), refresh=True)

    def stop(self) -> None:
        for stream, original in self._diverted.items():
            os.dup2(original, stream)
            os.close(original)
        self._relay.join(SECONDS_FOR_LAST_WORDS)
        self._live.stop()

    def _relay_lines(self, source: int) -> None:
        with os.fdopen(source, errors="replace") as lines:
            for line in lines:
                self.say(line.removesuffix("\n"))

    def _picture(self) -> RenderableType:
        run, waiting = self.run, []
        rows: list[RenderableType] = []
        for stage, jobs in run.stages.items():
            if running := [job for job in jobs if job.is_running]:
                rows.append(self._row(stage, jobs))
                furthest = max(running, key=lambda job: job.share)
                if doing := joined(furthest.label, furthest.activity()):
                    rows.append(_line(f"       {doing}", "dim"))
            elif not all(job.is_done for job in jobs):
                waiting.append(jobs[0].rule)
        if waiting:
            rows.append(_line(f"next {some_of(dict.fromkeys(waiting), 3)}", "dim"))
        whole = f"in all, {clock(run.elapsed)} so far"
        return Group(*rows, self._row(whole, run.to_run))

    def _row(self, name: str, jobs: list[PlannedJob]) -> RenderableType:
        count = f"{sum(job.is_done for job in jobs)}/{len(jobs)} jobs"
        bar = ProgressBar(len(jobs), sum(j.share for j in jobs), BAR_WIDTH, complete_style="cyan")
        row = Table.grid(padding=(0, 1))
        heading = _line(f"     {name:{self._name_width}}", "bold")
        row.add_row(heading, bar, _line(count))
        return row


def _line(text: str, style: str = "") -> Text:
    return Text(text, style, no_wrap=True, overflow="ellipsis")
