"""`boxless check`."""

from typing import Annotated

import typer

from boxless.cli.options import ConfigFiles, ConfigValues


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
