"""Choosing rows of one table by those of another."""

import pandas as pd

from boxless.tables.schemas import FRAME_KEY


def on_frames(rows: pd.DataFrame, frames: pd.DataFrame) -> pd.DataFrame:
    """The `rows` whose frame occurs in `frames`, in their order."""
    return rows.merge(frames[FRAME_KEY].drop_duplicates(), on=FRAME_KEY)


def off_frames(rows: pd.DataFrame, frames: pd.DataFrame) -> pd.DataFrame:
    """The `rows` whose frame does not occur in `frames`, in their order."""
    marked = rows.merge(frames[FRAME_KEY].drop_duplicates(), how="left", indicator=True)
    return marked[marked.pop("_merge") == "left_only"]


def frame_positions(rows: pd.DataFrame) -> "pd.Series[int]":
    """Each row's frame, counted from 0 among the frames of its video that `rows` hold."""
    return rows.groupby("video")["frame"].rank(method="dense").astype("int32") - 1
