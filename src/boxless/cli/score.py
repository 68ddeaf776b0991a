"""`boxless score`."""

from pathlib import Path
from typing import Annotated

import typer

from boxless.cli.options import ConfigFiles, ConfigValues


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
    from boxless.reports.summary import format_comparison, summary
    from boxless.workflow.scoring import score_files
    from boxless.workflow.stages.exchange import OUTSIDE_FOLDER

    config = Config.typed(configfile, values)
    result, notes = score_files(files, config, dataset, name or files[0].stem)
    print(format_comparison(summary([result])), *notes, sep="\n")
    print(
        f"\nEvery figure is in results/{dataset}/{OUTSIDE_FOLDER}/{result.name}/recall.csv. "
        f"The next run of results/{dataset}/summary.csv includes them."
    )
