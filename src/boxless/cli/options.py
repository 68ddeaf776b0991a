"""Options that several subcommands share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigFiles = Annotated[
    list[Path] | None,
    typer.Option("--configfile", help="Settings laid over config.yaml. May be repeated."),
]
