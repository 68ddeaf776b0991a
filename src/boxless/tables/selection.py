"""Choosing rows of one table by those of another."""

import pandas as pd

from boxless.tables.schemas import FRAME_KEY


def on_frames(rows: pd.DataFrame, frames: pd.DataFrame) -> pd.DataFrame:
    """The `rows` whose frame occurs in `frames`, in their order."""
    return rows.merge(frames[FRAME_KEY].drop_duplicates(), on=FRAME_KEY)
