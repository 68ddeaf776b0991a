"""`boxless practice`."""

from pathlib import Path
from typing import Annotated

import typer


def practice(
    folder: Annotated[Path, typer.Argument(help="A folder that is not yet there.")],
) -> None:
    """Draw some clips and their labels, with which to follow the tutorial."""
    from boxless.data.demo.practice import CLIPS, render_practice

    render_practice(folder)
    print(f"{folder} has {CLIPS} drawn clips, their labels.csv, and new.mp4 to predict on.")
