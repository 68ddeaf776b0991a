"""The last words of a run: its work, its figures, its files and what to type next."""

import os
import shlex
import sys
import textwrap
from collections import defaultdict
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path

from boxless.core.errors import some_of
from boxless.workflow.runtime.locks import failures
from boxless.workflow.terminal import TYPED_COMMAND
from boxless.workflow.terminal.figures import headline_figures
from boxless.workflow.terminal.progress import PlannedJob, Run, clock, joined, reuse_of

WIDTH, INDENT = 80, 10
MOST_TARGETS = 8
NO_BREAK = "\N{NO-BREAK SPACE}"

# These choose or force jobs, so they do not carry over to another target.
OF_THIS_RUN = ("--force", "--until", "--omit-from", "--touch", "-F", "-f", "-R", "-U", "-O")
NAMING_A_FOLDER = ("-d", "--directory", "--profile")  # which may be called like a target
PAGE = "report.html"
HARD_PAGE = Path("results/demo_hard", PAGE)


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


def next_steps(run: Run) -> list[str]:
    """Return a line that gives a purpose and a line with its command, or nothing."""
    made, command = run.outputs, same_settings(run.typed_targets)

    def asking_for(page: Path) -> str:
        first = next((at for at, word in enumerate(command) if word.startswith("-")), len(command))
        return shlex.join([*command[:first], str(page), *command[first:]])

    def named(name: str) -> list[Path]:
        return [path for path in made if path.name == name]

    if HARD_PAGE in made and not any(word.startswith(("--config", "-C")) for word in command):
        stricter = f"{asking_for(HARD_PAGE)} --config 'ram={{tau_r: 0.9}}'"
        return ["Correct its mistakes in the report, or trade recall for precision:", stricter]
    if Path("results/demo", PAGE) in made and HARD_PAGE not in made:
        return ["See a harder demo, with mistakes to correct:", asking_for(HARD_PAGE)]
    if not named(PAGE):
        for file, page in (("partition.parquet", PAGE), ("corloc.csv", f"localization/{PAGE}")):
            for path in named(file):
                return ["See each label:", asking_for(Path(*path.parts[:2], page))]
    if models := named("model") or named("detector"):
        folder = min(models, key=lambda path: ("baseline" in path.parent.name, len(path.parts)))
        model = shlex.quote(str(run.folder / folder))
        return ["Use the model:", f"boxless predict VIDEO --model {model} --out graphs"]
    for path in named("weak_labels.parquet"):
        return ["Train and compare:", asking_for(Path(*path.parts[:2], PAGE))]
    return []


def same_settings(targets: Collection[str]) -> list[str]:
    """Return the command as it was typed, less its targets and whatever chose or forced jobs."""
    typed = shlex.split(os.environ.get(TYPED_COMMAND, "")) or ["snakemake", *sys.argv[1:]]
    kept, option = [], ""
    for previous, word in pairwise(["", *typed]):
        option = word if word.startswith("-") else option
        is_target = word in targets and previous not in NAMING_A_FOLDER
        if not (is_target or word == "--" or option.startswith(OF_THIS_RUN)):
            kept.append(word)
    return kept
