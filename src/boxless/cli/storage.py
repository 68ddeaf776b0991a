"""`boxless storage`."""

from pathlib import Path
from typing import Annotated

import typer

from boxless.cli.options import ConfigFiles, ConfigValues
from boxless.core.errors import BoxlessError, require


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
            total, spare = total + size, spare + size * bool(reason)
        if free:
            free_space(unused)
    fate = "were freed" if free else "are unused" + (". --free deletes them" if spare else "")
    print(f"{size_text(total):>9}  in all, of which {size_text(spare)} {fate}.")
