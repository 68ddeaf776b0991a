"""What to type after a run, given what it has made."""

import os
import shlex
import sys
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path

from boxless.workflow.terminal import TYPED_COMMAND
from boxless.workflow.terminal.progress import Run

# These choose or force jobs, so they do not carry over to another target.
OF_THIS_RUN = ("--force", "--until", "--omit-from", "--touch", "-F", "-f", "-R", "-U", "-O")
NAMING_A_FOLDER = ("-d", "--directory", "--profile")  # which may be called like a target
PAGE = "report.html"
HARD_PAGE = Path("results/demo_hard", PAGE)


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
