"""What became of the corrections, for the results that must own up to them."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from boxless.scene_graphs.corrections.applying import ACTING
from boxless.storage.csv_files import read_result_csv, write_csv


def write_listing(rows: pd.DataFrame, path: Path) -> None:
    """Of `Applied.rows`."""
    write_csv(rows.assign(labels=[" ".join(map(str, own)) for own in rows["labels"]]), path)


def counted(effects: "pd.Series[str]") -> dict[str, int]:
    """Nothing without corrections, so that such a table keeps its columns."""
    used = int(effects.isin(ACTING).sum())
    return {"corrections": used, "corrections_unused": len(effects) - used} if len(effects) else {}


def counted_in(listings: Sequence[Path]) -> dict[str, int]:
    """`listings` has one file, or none."""
    return counted(read_result_csv(listings[0]).effect) if listings else {}
