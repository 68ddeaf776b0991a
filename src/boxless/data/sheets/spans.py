"""A label that holds from a `start` to an `end` becomes labels on some of the frames between.

The starts and ends of a video's spans cut it into stretches, in each of which the same spans
hold. Propagation stays within a stretch. So no label leaves its span, and no frame inside a span
hears from a frame that lacks its label. A row with no span and no moment holds for the whole clip.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from boxless.core.boxes import BOXES, ROLES, Floats
from boxless.data.media.decoding import VideoInfo
from boxless.data.sheets.cells import parse_seconds, past_the_end
from boxless.data.sheets.rows import SheetRows
from boxless.tables import FRAME_KEY

SPAN = ("start", "end")
MATCHING_INTERVAL = 2  # seconds between a stretch's labelled frames
MOST_MATCHED = 32  # frames of a video, beyond which they lie further apart
OVERRUN = 1  # seconds by which a rounded end may pass the video's

Frames = NDArray[np.int64]


def parse_spans(rows: SheetRows) -> None:
    """Both columns become seconds. The rows' boxes, `time` and `frame` are already parsed."""
    table = rows.table
    for name in SPAN:
        seconds = partial(parse_seconds, name, decimal_comma=rows.decimal_comma)
        table[name] = rows.parsed(rows.filled(name), seconds, "float")
    rows.refuse(
        table["start"].isna() != table["end"].isna(),
        lambda row: (
            f"it has no {'start' if pd.isna(row.start) else 'end'}. "
            "Give both a start and an end, or neither."
        ),
    )
    rows.refuse(
        table["end"] < table["start"],
        lambda row: f"it ends at {row.end:g} s, before its start at {row.start:g} s.",
    )
    rows.refuse(
        (table["start"] < table["end"]) & table[BOXES[0]].notna() & ~has_moment(table),
        lambda _: "boxes belong to one moment of a span. Give that moment as its time or frame.",
    )


def settle_spans(rows: SheetRows, stills: set[str], rate: pd.Series, count: pd.Series) -> None:
    """Give each span its `first` and `last` frame, given the `rate` and `count` of its video."""
    table, duration = rows.table, count / rate
    start, end = table["start"], table["end"]
    rows.refuse(
        table["video"].isin(stills) & (end > 0),
        lambda row: f"{row.video} is a picture, so leave its start and end empty.",
    )
    rows.refuse(start > duration, partial(past_the_end, "start", duration))
    rows.refuse(end > duration + OVERRUN, partial(past_the_end, "end", duration))
    moment = ((table["frame"] - 1) / rate).fillna(table["time"])
    rows.refuse(
        (moment < start - 1 / rate) | (moment > end + 1 / rate),
        lambda row: (
            f"its time or frame is at {moment[row.name]:.2f} s, outside its span from "
            f"{row.start:g} s to {row.end:g} s."
        ),
    )
    is_point = start == end
    table["time"] = table["time"].fillna(start.where(is_point))
    table["start"], table["end"] = start.mask(is_point), end.mask(is_point)
    table["first"], table["last"] = span_frames(table, rate, count)


def span_frames(
    spans: pd.DataFrame, rate: pd.Series, count: pd.Series
) -> tuple[pd.Series, pd.Series]:
    """It gives each span's first and last frame, given the `rate` and `count` of its video.

    A frame at the very end is left out, so that spans that merely meet share none.
    """
    # 1.1 × 50 is a little over 55.
    first, last = (pd.Series(np.ceil((spans[name] * rate).round(6))) for name in SPAN)
    last = last.clip(1, count)
    return (first + 1).clip(upper=last), last


def rates_and_counts(
    rows: pd.DataFrame, videos: Mapping[str, VideoInfo]
) -> tuple[pd.Series, pd.Series]:
    """It gives the rate and frame count of each row's video, or nulls if that is not known."""
    rates = {name: info.rate for name, info in videos.items()}
    counts = {name: info.frame_count for name, info in videos.items()}
    return rows["video"].map(rates).astype(float), rows["video"].map(counts).astype(float)


def spread_spans(
    table: pd.DataFrame,
    videos: Mapping[str, VideoInfo],
    label: Sequence[str],
    corrected: pd.DataFrame,
) -> tuple[pd.DataFrame, dict[str, Frames]]:
    """It gives rows of one frame each, and the frames at which each video's stretches begin.

    Rows of a frame that agree in the columns of `label` say the same. A `corrected` moment is a
    labelled frame for as long as it lies within a label of its classes.
    """
    table = table.reset_index(drop=True)
    if "first" not in table:
        table = table.assign(first=np.nan, last=np.nan)
    has_span = table["first"].notna()
    table["frame"] = table["frame"].clip(table["first"], table["last"]).astype(np.int32)
    table["stated"] = ~has_span | table["has_moment"]
    is_trained = (table["split"] == "train") & table["video"].isin(videos)
    throughout = is_trained & ~has_span & ~table["has_moment"]
    _, counts = rates_and_counts(table[throughout], videos)
    table.loc[throughout, "first"], table.loc[throughout, "last"] = 1, counts

    kept = _still_labelled(corrected, table[is_trained])
    has_others = (has_span | table["has_moment"]).groupby(table["video"]).transform("any")
    spreads = table["first"].notna() & (has_others | table["video"].isin(kept))
    bounds = table[["first", "last"]].fillna(0).to_numpy(np.int64)
    is_stated, own_frames = table["stated"].to_numpy(), table["frame"].to_numpy(np.int64, copy=True)
    is_span, spreading = has_span.to_numpy(), spreads.to_numpy()
    times = table.reindex(columns=["start", "end", "time"]).to_numpy(float)
    cuts, copied, frames = {}, [], []
    for video, places in table.groupby("video").indices.items() if spreading.any() else ():
        name, rows = str(video), np.asarray(places)
        if not len(spans := rows[spreading[rows]]):
            continue
        first, last = bounds[spans].T
        moments = rows[bounds[rows, 0] == 0]
        edges = times[rows[is_span[rows]], :2]
        own_frames[moments] = _same_side(
            own_frames[moments], times[moments, 2], edges, videos[name]
        )
        labelled = np.union1d(own_frames[rows[is_stated[rows]]], kept.get(name, own_frames[:0]))
        if len(edges):
            cuts[name] = np.union1d(first, last + 1)
            labelled = frames_in_spans(first, last, labelled, videos[name].rate)
        lows, highs = labelled.searchsorted(first), labelled.searchsorted(last, "right")
        copied.append(spans.repeat(highs - lows))
        frames += [labelled[low:high] for low, high in zip(lows, highs, strict=True)]
    if not copied:
        return table, cuts
    table["frame"] = own_frames.astype(np.int32)
    copies = table.iloc[np.concatenate(copied)].assign(
        frame=np.concatenate(frames).astype(np.int32), stated=False, **dict.fromkeys(BOXES, np.nan)
    )
    table = pd.concat([table[is_stated], copies], ignore_index=True)
    return table[table["stated"] | ~table.duplicated([*FRAME_KEY, *label])], cuts


def _still_labelled(corrected: pd.DataFrame, table: pd.DataFrame) -> dict[str, Frames]:
    """The result has, by video, the corrected frames that a label of the same classes covers."""
    key = ["video", *ROLES]
    labels = table[[*key, "first", "last"]].dropna()
    found = corrected.drop_duplicates().merge(labels.drop_duplicates(), on=key)
    found = found[found["frame"].between(found["first"], found["last"])]
    return {str(name): own.to_numpy(np.int64) for name, own in found.groupby("video")["frame"]}


def _same_side(frames: Frames, times: Floats, edges: Floats, video: VideoInfo) -> Frames:
    """A time keeps its nearest frame, unless a span's start or end lies between the two."""
    marks = np.sort((edges * video.rate).round(6), axis=None)
    exact = (times * video.rate).round(6)
    side = np.sign(marks.searchsorted(exact, "right") - marks.searchsorted(frames - 1, "right"))
    moves = np.where(np.abs(exact - (frames - 1)) < 1, side, 0)
    return (frames + moves).clip(1, video.frame_count)


def stretches(frames: pd.DataFrame, cuts: Mapping[str, Frames]) -> NDArray[np.int32]:
    """The result has the number of the stretch that each row's frame lies in."""
    found, numbers = np.zeros(len(frames), np.int32), frames["frame"].to_numpy()
    for video, rows in frames.groupby("video").indices.items() if cuts else ():
        if video in cuts:
            found[rows] = cuts[str(video)].searchsorted(numbers[rows], "right")
    return found


def frames_in_spans(first: Frames, last: Frames, stated: Frames, rate: float) -> Frames:
    """It adds to the `stated` frames the middle of each even part of a stretch that has none."""
    cuts = np.union1d(first, last + 1)
    starts, lengths = cuts[:-1], np.diff(cuts)
    begun, ended = (np.sort(edges).searchsorted(starts, "right") for edges in (first, last + 1))
    starts, lengths = starts[begun > ended], lengths[begun > ended]
    step = max(MATCHING_INTERVAL * rate, lengths.sum() / MOST_MATCHED, 1)
    labelled, stated = [stated], np.sort(stated)
    for start, length in zip(starts.tolist(), lengths.tolist(), strict=True):
        edges, middles = even_parts(start, length, step)
        labelled.append(middles[np.diff(stated.searchsorted(edges)) == 0])
    return np.unique(np.concatenate(labelled))


def even_parts(start: int, length: int, step: float) -> tuple[Frames, Frames]:
    """It cuts frames into P parts of about `step`, and gives the edges [P + 1] and middles [P]."""
    parts = max(round(length / step), 1)
    edges = start + np.arange(parts + 1) * length // parts
    return edges, (edges[:-1] + edges[1:] - 1) // 2


def has_moment(table: pd.DataFrame) -> pd.Series:
    return table["time"].notna() | table["frame"].notna()
