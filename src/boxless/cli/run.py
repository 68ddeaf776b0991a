"""`boxless run`."""

import os
import sys
from importlib.util import find_spec
from typing import Annotated

import typer

from boxless.errors import BoxlessError
from boxless.installation import WORKFLOW_ROOT


def run(arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Run the workflow in the current directory. All arguments go to Snakemake."""
    snakefile = f"--snakefile={WORKFLOW_ROOT / 'Snakefile'}"
    # Not `arguments`: the parser drops a `--`, which Snakemake needs before a late target.
    typed = with_packaged_profile(sys.argv[sys.argv.index("run") + 1 :])
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", snakefile, *typed])


def with_packaged_profile(typed: list[str]) -> list[str]:
    """`--profile slurm` means the packaged profile, unless the user has one of that name."""
    arguments = list(typed)
    for position, pair in enumerate(zip(["", *typed], typed, strict=False)):
        if pair == ("--profile", "slurm") or pair[1] == "--profile=slurm":
            arguments[position] = pair[1].removesuffix("slurm") + _slurm_profile()
    return arguments


def _slurm_profile() -> str:
    from snakemake.cli import get_profile_dir

    if get_profile_dir("slurm"):
        return "slurm"
    if not find_spec("snakemake_executor_plugin_slurm"):
        raise BoxlessError("--profile slurm needs a plugin: pip install 'boxless[slurm]'")
    return str(WORKFLOW_ROOT / "profiles" / "slurm")
