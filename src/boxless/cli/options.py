"""Options that several subcommands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

ConfigFiles = Annotated[
    list[Path] | None,
    typer.Option("--configfile", help="Settings laid over config.yaml. May be repeated."),
]
ConfigValues = Annotated[
    list[str] | None,
    typer.Option("--config", "-C", help="Settings laid over those, as in 'ram={tau_r: 0.4}'."),
]
LATER_VALUES = {"--config": r"\w+=.*", "-C": r"\w+=.*", "--configfile": r"[^-].*\.ya?ml"}


def with_options_repeated(typed: list[str]) -> list[str]:
    """Snakemake takes `--config a=1 b=2`, where this parser wants the option before each."""
    arguments: list[str] = []
    for word in typed:
        option = arguments[-2] if len(arguments) > 1 else ""
        if option in LATER_VALUES and re.fullmatch(LATER_VALUES[option], word, re.DOTALL):
            arguments.append(option)
        arguments.append(word)
    return arguments
