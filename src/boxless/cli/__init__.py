"""The `boxless` command. Each subcommand imports its own machinery, to keep `--help` quick."""

import io
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from boxless.cli.explain import explain
from boxless.cli.options import ConfigFiles, ConfigValues, with_options_repeated
from boxless.cli.predict import predict
from boxless.cli.run import run
from boxless.core.errors import BoxlessError, require

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)(run)
app.command()(explain)
app.command()(predict)


@app.command()
def check(
    dataset: Annotated[str, typer.Argument(help="A name under `datasets` in the settings.")],
    configfile: ConfigFiles = None,
    values: ConfigValues = None,
) -> None:
    """List all that is missing or wrong before a run, and the disk space that it will need."""
    from boxless.config.configuration import Config
    from boxless.workflow.checks.dataset import check_dataset

    findings = check_dataset(Config.typed(configfile, values), dataset)
    print(findings)
    if findings.errors:
        raise typer.Exit(1)


@app.command()
def score(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="PREDICTIONS...", help="One model's triplets, as CSV or Parquet."),
    ],
    dataset: Annotated[str, typer.Option(help="The dataset whose test split they are on.")],
    name: Annotated[
        str | None, typer.Option(help="The model's name; by default, the first file's.")
    ] = None,
    configfile: ConfigFiles = None,
    values: ConfigValues = None,
) -> None:
    """Score another model's predictions, and add it to the dataset's summary.csv."""
    from boxless.config.configuration import Config
    from boxless.reports.summary import format_recall
    from boxless.workflow.scoring import score_files
    from boxless.workflow.stages.exchange import OUTSIDE_FOLDER

    name = name or files[0].stem
    recall, notes = score_files(files, Config.typed(configfile, values), dataset, name)
    print(format_recall(name, recall), *notes, sep="\n")
    print(
        f"\nEvery figure is in results/{dataset}/{OUTSIDE_FOLDER}/{name}/recall.csv. "
        f"The next run of results/{dataset}/summary.csv includes them."
    )


@app.command()
def storage(
    dataset: Annotated[str | None, typer.Argument(help="One folder of results/.")] = None,
    free: Annotated[bool, typer.Option("--free", help="Delete what is unused.")] = False,
    configfile: ConfigFiles = None,
    values: ConfigValues = None,
) -> None:
    """Show what results/ holds, and which caches no setting uses. Models are never deleted."""
    from boxless.config.configuration import Config
    from boxless.storage.sizes import size_text
    from boxless.workflow.runtime.locks import another_run_may_be_alive
    from boxless.workflow.usage import free_space, usage_of

    config = Config.typed(configfile, values)
    datasets = sorted(path.name for path in Path("results").glob("[!.]*") if path.is_dir())
    if not datasets:
        raise BoxlessError("There are no results in this folder.")
    if dataset:
        require(dataset, datasets, "folder of results")
    if free and another_run_may_be_alive():
        raise BoxlessError("A run may be at work in this folder, so nothing is deleted.")

    total = spare = 0
    for name in [dataset] if dataset else datasets:
        sizes, unused = usage_of(config, name)
        for (folder, reason), size in sorted(sizes.items()):
            print(f"{size_text(size):>9}  {folder}" + (f"  unused: {reason}" if reason else ""))
            total += size
            spare += size if reason else 0
        if free:
            free_space(unused)
    fate = "were freed" if free else "are unused" + (". --free deletes them" if spare else "")
    print(f"{size_text(total):>9}  in all, of which {size_text(spare)} {fate}.")


@app.command()
def practice(
    folder: Annotated[Path, typer.Argument(help="A folder that is not yet there.")],
) -> None:
    """Draw some clips and their labels, on which to practise."""
    from boxless.data.demo.practice import CLIPS, render_practice

    render_practice(folder)
    print(f"{folder} has {CLIPS} drawn clips, their labels.csv, and new.mp4 to predict on.")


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
