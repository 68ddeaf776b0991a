"""A row whose `answer` is no is a rejection: its triplet does not hold in its span."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from boxless.core.boxes import BOXES
from boxless.data.media.decoding import VideoInfo
from boxless.data.reading import NO_SPANS, Reading
from boxless.data.sheets.cells import CellError, parse_yes
from boxless.data.sheets.pairs import IDS, WORDS
from boxless.data.sheets.rows import SheetRows
from boxless.data.sheets.spans import SPAN, rates_and_counts
from boxless.tables import NO_STRETCH

CLAIM = ["video", *WORDS]
INSTANT = 1e-6  # seconds for which a moment lasts


def parse_answers(rows: SheetRows) -> None:
    """The column `answer` becomes `rejected`. The rows' boxes are already parsed."""
    table = rows.table
    table["rejected"] = rows.parsed(rows.filled("answer"), _parse_answer, "object").eq(False)
    rows.refuse(
        table["rejected"] & table[BOXES[0]].notna(),
        lambda _: "its answer is no, which is said of every pair of its classes. Remove its boxes.",
    )


def _parse_answer(text: str) -> bool:
    if text == "x":
        raise CellError("the answer 'x' may be a tick or a cross. Write yes or no.")
    return parse_yes("answer", text)


def refuse_contradictions(rows: SheetRows, rate: pd.Series) -> None:
    """A rejection may not overlap a label of its triplet, unless its ids are of other things."""
    table = rows.table
    if not table["rejected"].any():
        return
    moment = table["time"].fillna(((table["frame"] - 1) / rate).fillna(0))
    moment, spans = moment.where(table["has_moment"]), table.reindex(columns=list(SPAN))
    claims = table[[*CLAIM, *IDS, "rejected"]].assign(
        start=spans["start"].fillna(moment).fillna(0),
        end=spans["end"].fillna(moment + INSTANT).fillna(np.inf),
        row=table.index,
    )[rows.sound]
    both = claims[claims["rejected"]].merge(claims[~claims["rejected"]], on=CLAIM)
    clash = (both["start_x"] < both["end_y"]) & (both["start_y"] < both["end_x"])
    for name in IDS:
        clash &= (both[f"{name}_x"] < 0) | (both[f"{name}_x"] == both[f"{name}_y"])
    accepted = both[clash].groupby("row_x")["row_y"].min()
    rows.refuse(
        table.index.to_series().isin(accepted.index),
        lambda row: (
            f"its answer is no, but {rows.place(accepted[row.name])} says that the same holds "
            "then. Change one of them, or give them ids if they are of different things."
        ),
    )


def add_rejections(
    reading: Reading, table: pd.DataFrame, videos: Mapping[str, VideoInfo], stills: Collection[str]
) -> None:
    """The `table` has all rows, as `add_triplets` takes them."""
    denied = table.loc[table["rejected"], CLAIM].drop_duplicates()
    rows = table.merge(denied).reindex(columns=table.columns.union(["first", "last"]))
    rate, count = rates_and_counts(rows, videos)
    moment = rows["frame"].where(rows["has_moment"] & rows["first"].isna())
    rows = rows.assign(
        subject_class=rows["subject"],
        object_class=rows["object"],
        first=rows["first"].fillna(moment).fillna(1),
        last=rows["last"].fillna(moment).fillna(count).fillna(1),
        rate=rate.fillna(1),
    )
    reading.answers.add_table(rows)

    # In a video with nothing but rejections, nothing happens. Moments alone do not say so much.
    is_idle = ~rows["video"].isin(table.loc[~table["rejected"], "video"].unique())
    timed = rows.loc[is_idle & moment.isna(), "video"]
    reading.timed_videos |= {name: videos[name] for name in timed if name in videos}
    firsts = rows[is_idle].drop_duplicates("video")
    name, is_still = firsts["video"], firsts["video"].isin(stills)
    reading.frames.add_table(
        firsts.assign(
            frame=(firsts["first"] + firsts["last"]) // 2,
            labelled=False,
            picture_file=name.where(is_still),
            video_file=name.mask(is_still),
            **NO_SPANS | {"stretch": NO_STRETCH},
        )
    )
