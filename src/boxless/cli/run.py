"""`boxless run`."""

import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from boxless.core.errors import BoxlessError
from boxless.core.installation import WORKFLOW_ROOT
from boxless.core.text import read_text
from boxless.storage.atomic import atomic_path
from boxless.workflow.terminal import TYPED_COMMAND


def run(arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Run the workflow in the current directory. All arguments go to Snakemake."""
    snakefile = f"--snakefile={WORKFLOW_ROOT / 'Snakefile'}"
    # Not `arguments`: the parser drops a `--`, which Snakemake needs before a late target.
    typed = sys.argv[sys.argv.index("run") + 1 :]
    os.environ[TYPED_COMMAND] = shlex.join(["boxless", "run", *typed])
    passed_on = with_utf8_settings(with_packaged_profile(typed))
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", snakefile, *passed_on])


def with_packaged_profile(typed: list[str]) -> list[str]:
    """`--profile slurm` means the packaged profile, unless the user has one of that name."""
    arguments = list(typed)
    for position, pair in enumerate(zip(["", *typed], typed, strict=False)):
        if pair == ("--profile", "slurm") or pair[1] == "--profile=slurm":
            arguments[position] = pair[1].removesuffix("slurm") + _slurm_profile()
    return arguments


def with_utf8_settings(typed: list[str]) -> list[str]:
    """Snakemake reads each --configfile too, and as UTF-8 alone, so it gets a copy of any other."""
    arguments, option = list(typed), ""
    for position, word in enumerate(typed):
        option = word.partition("=")[0] if word.startswith("-") else option
        name = word.removeprefix(f"{option}=")
        if option.startswith("--configfile") and Path(name).is_file():
            text = read_text(Path(name)).encode()
            if not Path(name).read_bytes().endswith(text):
                copy = Path(".snakemake", "settings", f"{position}-{Path(name).name}")
                with atomic_path(copy) as partial:
                    partial.write_bytes(text)
                arguments[position] = word.removesuffix(name) + str(copy)
    return arguments


def _slurm_profile() -> str:
    from snakemake.cli import get_profile_dir

    if get_profile_dir("slurm"):
        return "slurm"
    if not find_spec("snakemake_executor_plugin_slurm"):
        raise BoxlessError(
            "--profile slurm needs a plugin: pip install snakemake-executor-plugin-slurm"
        )
    return str(WORKFLOW_ROOT / "profiles" / "slurm")
