"""A video whose labels are spans is listed from end to end, once its split is known.

A test video gets even frames, on which its timing is scored. A training video keeps the frames
of its labels, and gets more in the time outside them, which teaches "not happening". Any
training video also gets frames in its rejections.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from boxless.core.boxes import Flags
from boxless.data.media.decoding import VideoInfo
from boxless.data.reading import Reading
from boxless.data.sheets.spans import (
    Frames,
    even_parts,
    frames_in_spans,
    rates_and_counts,
    span_frames,
)
from boxless.tables import FRAME_KEY, NO_STRETCH, REJECTIONS, among

OUTSIDE_INTERVAL = 1  # seconds between the frames outside spans
MOMENT_REACH = 4.5  # seconds round a label with only a moment, which may hold for so long
NO_FRAMES: Frames = np.zeros(0, np.int64)


class Timeline(NamedTuple):
    frames: pd.DataFrame  # FRAMES
    true_spans: pd.DataFrame  # TRUE_SPANS
    rejections: pd.DataFrame  # REJECTIONS
    seconds_outside_spans: float


def list_whole_videos(frames: pd.DataFrame, reading: Reading, *, partly_labelled: bool) -> Timeline:
    """With `partly_labelled`, no training video gets frames outside its spans."""
    firsts = frames[frames["video"].isin(reading.timed_videos)].drop_duplicates("video")
    is_test, is_partial = firsts["split"] == "test", firsts["video"].isin(reading.partly_labelled)
    for video in firsts.loc[is_test & is_partial, "video"]:
        reading.exclude("it is partly labelled, so its timing is not scored", video, label="spans")
    tested, taught = (
        {name: reading.timed_videos[name] for name in firsts.loc[chosen, "video"]}
        for chosen in (is_test & ~is_partial, ~is_test & ~is_partial & (not partly_labelled))
    )
    spans = reading.spans.table
    outside = _outside_flags(taught, spans, frames[frames["labelled"]])
    listed = {name: _even_frames(info, reading.frame_interval) for name, info in tested.items()}
    listed |= {name: _frames_in_gaps(outside[name], info) for name, info in taught.items()}

    added = _unlabelled(listed, firsts, stretch=0)
    added["outside_spans"] = added["split"] == "train"
    keys = zip(frames["video"].tolist(), frames["frame"].tolist(), strict=True)
    in_gap = np.array([name in outside and outside[name][n - 1] for name, n in keys], bool)
    unboxed = frames["video"].isin(tested) & ~among(frames, reading.truth.table, FRAME_KEY)
    frames = pd.concat([frames[~in_gap & ~unboxed], added]).drop_duplicates(FRAME_KEY)

    frames, rejections = _with_rejections(frames, reading.answers.table)
    rate, count = rates_and_counts(frames, tested | taught)
    return Timeline(
        frames.assign(time=(frames["frame"] - 1) / rate, duration=count / rate),
        spans[spans["video"].isin(tested)].drop_duplicates(),
        rejections,
        sum(float(outside[name].sum()) / info.rate for name, info in taught.items()),
    )


def _unlabelled(listed: dict[str, Frames], others: pd.DataFrame, stretch: int) -> pd.DataFrame:
    """The `listed` frames become FRAMES, with the split and the files of their video's `others`."""
    numbers = pd.Series(listed, dtype=object).explode().dropna().astype(np.int32)
    added = pd.DataFrame({"video": numbers.index.astype("str"), "frame": numbers.array})
    added = added.merge(others.drop_duplicates("video").drop(columns="frame"), on="video")
    return added.assign(labelled=False, stretch=np.int32(stretch), outside_spans=False)


def _with_rejections(
    frames: pd.DataFrame, answers: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """It adds training FRAMES where a rejection has too few, and gives the REJECTIONS on all."""
    trained = frames[(frames["split"] == "train") & frames["video"].isin(answers["video"])]
    rejected_in = dict(list(answers[answers["rejected"]].groupby("video")))
    listed = {}
    for video, own in trained.groupby("video")["frame"]:
        spans, known = rejected_in[video], own.to_numpy(np.int64)
        first, last = spans[["first", "last"]].to_numpy(np.int64).T
        wanted = frames_in_spans(first, last, known, spans["rate"].iloc[0])
        listed[str(video)] = np.setdiff1d(wanted, known)
    added = _unlabelled(listed, trained, NO_STRETCH)

    said = pd.concat([trained, added])[FRAME_KEY].merge(answers)
    said = said[said["frame"].between(said["first"], said["last"])]
    # With ids, a triplet may be rejected of one thing while it holds of another.
    of_all = said.groupby(REJECTIONS.columns)["rejected"].all().reset_index()
    rejections = REJECTIONS.concat([of_all[of_all["rejected"]]])
    return pd.concat([frames, added], ignore_index=True), rejections


def _even_frames(info: VideoInfo, interval: float) -> Frames:
    """These are the frames that `sample_frames` gives, but for the last, which may not exist."""
    places = np.arange(0, info.frame_count, max(interval * info.rate, 1)).round().astype(np.int64)
    return 1 + places[places < max(info.frame_count - 1, 1)]


def _outside_flags(
    videos: dict[str, VideoInfo], spans: pd.DataFrame, labelled: pd.DataFrame
) -> dict[str, Flags]:
    """The flags [frames] of each video say where no label may hold."""
    outside = {name: np.ones(info.frame_count, bool) for name, info in videos.items()}
    spans = spans[spans["video"].isin(videos)]
    firsts, lasts = span_frames(spans, *rates_and_counts(spans, videos))
    for name, first, last in zip(spans["video"].tolist(), firsts, lasts, strict=True):
        outside[name][int(first) - 1 : int(last)] = False
    keys = zip(labelled["video"].tolist(), labelled["frame"].tolist(), strict=True)
    for name, frame in [(name, n) for name, n in keys if name in outside and outside[name][n - 1]]:
        reach = round(MOMENT_REACH * videos[name].rate)
        outside[name][max(frame - 1 - reach, 0) : frame + reach] = False
    return outside


def _frames_in_gaps(outside: Flags, info: VideoInfo) -> Frames:
    """They keep away from the spans' inexact ends, so a gap of under half a step has none."""
    step = max(OUTSIDE_INTERVAL * info.rate, 1)
    gaps = np.flatnonzero(np.diff(outside, prepend=False, append=False)).reshape(-1, 2).tolist()
    middles = [even_parts(1 + a, b - a, step)[1] for a, b in gaps if b - a >= step / 2]
    return np.concatenate([NO_FRAMES, *middles])
