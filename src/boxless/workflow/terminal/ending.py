"""The last words of a run: its work, its figures, its files and what to type next."""

import textwrap
from collections import defaultdict

from boxless.core.errors import some_of
from boxless.workflow.terminal.figures import headline_figures
from boxless.workflow.terminal.next_steps import next_steps
from boxless.workflow.terminal.outline import Outline
from boxless.workflow.terminal.progress import JobState, Progress, clock, joined, reuse_of

WIDTH, INDENT = 80, 10
MOST_TARGETS = 8
NO_BREAK = "\N{NO-BREAK SPACE}"


def closing_words(outline: Outline, progress: Progress) -> str:
    work = account_of_work(progress)
    if progress.to_run:
        work.insert(0, f"Finished in {clock(progress.elapsed)}.")
    figures = headline_figures(outline.outputs)
    if figures and outline.synthetic:
        figures.append("The demo's data is synthetic: its figures say nothing of real video.")
    pages = [str(outline.folder / path) for path in outline.targets if path.suffix == ".html"]
    others = [str(outline.folder / path) for path in outline.targets if path.suffix != ".html"]
    onward = [
        *_headed("Results", _wrapped(some_of(others, MOST_TARGETS))),
        *_headed("Open", pages),
        *_headed("Next", next_steps(outline)),
    ]
    return "\n" + "\n\n".join(filter(None, ["\n".join(work), *figures, "\n".join(onward)]))


def account_of_work(progress: Progress) -> list[str]:
    jobs = progress.jobs.values()
    computed = [job for job in jobs if job.is_done and not job.reused_all]
    reused = [job for job in jobs if job.reused_all]
    return [*_headed("Computed", _by_rule(computed)), *_headed("Reused", _by_rule(reused))]


def _by_rule(jobs: list[JobState]) -> list[str]:
    rules = defaultdict(list)
    for job in jobs:
        rules[job.plan.stage.rule].append(job)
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
