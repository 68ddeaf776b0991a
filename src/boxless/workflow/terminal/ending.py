"""The last words of a run: its work, its figures, its files and what to type next."""

import os
import textwrap
from collections import defaultdict

from boxless.core.errors import some_of
from boxless.workflow.runtime.locks import failures
from boxless.workflow.terminal.figures import headline_figures
from boxless.workflow.terminal.next_steps import next_steps
from boxless.workflow.terminal.progress import PlannedJob, Run, clock, joined, reuse_of

WIDTH, INDENT = 80, 10
MOST_TARGETS = 8
NO_BREAK = "\N{NO-BREAK SPACE}"


def closing_words(run: Run) -> str:
    work = account_of_work(run)
    if run.to_run:
        work.insert(0, f"Finished in {clock(run.elapsed)}.")
    figures = headline_figures(run.outputs)
    if figures and run.is_synthetic:
        figures.append("The demo's data is synthetic: its figures say nothing of real video.")
    pages = [str(run.folder / path) for path in run.targets if path.suffix == ".html"]
    others = [str(run.folder / path) for path in run.targets if path.suffix != ".html"]
    onward = [
        *_headed("Results", _wrapped(some_of(others, MOST_TARGETS))),
        *_headed("Open", pages),
        *_headed("Next", next_steps(run)),
    ]
    return "\n" + "\n\n".join(filter(None, ["\n".join(work), *figures, "\n".join(onward)]))


def words_of_a_stop(run: Run, logs: list[str]) -> str:
    lines = [
        f"\nStopped after {clock(run.elapsed)}, with {run.done} of "
        f"{len(run.to_run)} jobs done. The same command goes on from there.",
        *account_of_work(run),
        *(f"Full log  {os.path.relpath(log)}" for log in logs),
        failures(),
    ]
    return "\n".join(filter(None, lines))


def account_of_work(run: Run) -> list[str]:
    jobs = run.jobs.values()
    computed = [job for job in jobs if job.is_done and not job.reused_all]
    reused = [job for job in jobs if job.reused_all]
    return [*_headed("Computed", _by_rule(computed)), *_headed("Reused", _by_rule(reused))]


def _by_rule(jobs: list[PlannedJob]) -> list[str]:
    rules = defaultdict(list)
    for job in jobs:
        rules[job.rule].append(job)
    named = []
    for rule, own in rules.items():
        count = f"{len(own)} jobs" if len(own) > 1 else ""
        notes = joined(count, "" if own[0].reused_all else reuse_of(own))
        named.append(f"{rule} ({notes})".replace(" ", NO_BREAK) if notes else rule)
    return [line.replace(NO_BREAK, " ") for line in _wrapped(", ".join(named))]


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH - INDENT, break_long_words=False, break_on_hyphens=False)


def _headed(heading: str, lines: list[str]) -> list[str]:
    return [f"{'' if row else heading:{INDENT}}{line}" for row, line in enumerate(lines)]
