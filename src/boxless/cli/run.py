"""`boxless run`."""

import os
import sys
from typing import Annotated

import typer

from boxless.installation import WORKFLOW_ROOT


def run(arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Run the workflow in the current directory. All arguments go to Snakemake."""
    snakefile = f"--snakefile={WORKFLOW_ROOT / 'Snakefile'}"
    # Not `arguments`: the parser drops a `--`, which Snakemake needs before a late target.
    typed = sys.argv[sys.argv.index("run") + 1 :]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", snakefile, *typed])
