"""The `boxless` command. Each subcommand imports its own machinery, to keep `--help` quick."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from boxless.cli.check import check
from boxless.cli.explain import explain
from boxless.cli.options import with_options_repeated
from boxless.cli.practice import practice
from boxless.cli.predict import predict
from boxless.cli.run import run
from boxless.cli.score import score
from boxless.cli.storage import storage
from boxless.core.errors import BoxlessError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)(run)
app.command()(explain)
app.command()(check)
app.command()(predict)
app.command()(score)
app.command()(storage)
app.command()(practice)


def print_version(asked: bool) -> None:
    if asked:
        print(f"boxless {version('boxless')}")
        raise typer.Exit


@app.callback()
def describe(
    _: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=print_version, is_eager=True),
    ] = False,
) -> None:
    """Video scene graphs and object locations from labels that have no boxes."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a class's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(with_options_repeated(sys.argv[1:]))
    except (BoxlessError, OSError) as error:
        sys.exit(f"boxless: {error}")
