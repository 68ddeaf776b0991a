"""A sheet of triplets on videos or pictures becomes frames, labels and truth."""

from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from boxless.core.boxes import BOXES
from boxless.core.errors import BoxlessError
from boxless.core.progress import tracked
from boxless.data.coding.files import LabelFiles
from boxless.data.coding.labels import read_labels
from boxless.data.media.decoding import VideoInfo, probe_video
from boxless.data.media.names import is_picture
from boxless.data.reading import FRAME_INTERVAL, NO_SPANS, UNSCORED, Reading
from boxless.data.sheets.answers import add_rejections, parse_answers, refuse_contradictions
from boxless.data.sheets.cells import (
    one_name,
    parse_frame,
    parse_seconds,
    parse_split,
    parse_yes,
    past_the_end,
)
from boxless.data.sheets.columns import check_columns
from boxless.data.sheets.corners import parse_boxes
from boxless.data.sheets.corrected import NO_MOMENTS, corrected_moments
from boxless.data.sheets.lookalikes import (
    BOX_NAMES,
    DENIALS,
    IDENTITY,
    NUMBER,
    SECOND_LABEL,
    SPANS,
    Lookalike,
)
from boxless.data.sheets.media_names import MediaFinder
from boxless.data.sheets.no_object import is_left_out, refuse_slips, repeat_subject_box
from boxless.data.sheets.pairs import IDS, WORDS, true_pairs, weak_pairs
from boxless.data.sheets.rows import SheetRows
from boxless.data.sheets.spans import (
    SPAN,
    Frames,
    has_moment,
    parse_spans,
    rates_and_counts,
    settle_spans,
    spread_spans,
    stretches,
)
from boxless.data.sheets.units import RATE_NAMES, check_units, mark_grouped_digits
from boxless.storage.csv_files import unguarded
from boxless.tables import FRAME_KEY
from boxless.vocabulary import NO_OBJECT, Vocabulary

REQUIRED_COLUMNS = ("video", *WORDS)
COLUMNS = (*REQUIRED_COLUMNS, "frame", "time", "split", "partly_labelled", "answer", *IDS, *BOXES)
LABEL = [*WORDS, *IDS]
MOMENTS = ("frame", "time")
AS_BOXES = f"looks like a box. Give the corners of both boxes, as {BOXES[0]} to {BOXES[-1]}."
AS_ANSWER = "marks rows that do not hold or count. Delete those rows, or write no under 'answer'."
LOOKALIKES = (
    *SPANS,
    *(each._replace(reason=AS_ANSWER) for each in DENIALS),
    SECOND_LABEL,
    IDENTITY,
    Lookalike(BOX_NAMES, NUMBER, AS_BOXES, (BOXES[0],)),
)

# The unlabelled frames that propagation walks.
CONTEXT_REACH = 8  # frames to either side of a labelled one
MAX_CONTEXT_FRAMES = 64  # in each minute of a video


def read_triplet_table(files: LabelFiles, corrections: Sequence[Path] = ()) -> Reading:
    rows = _typed_rows(files, check=True)
    vocabulary = _parse_rows(rows, files.root)
    names = rows.table["video"].unique().tolist()
    stills = {name for name in names if is_picture(Path(name))}
    unprobed = [name for name in names if name not in stills]
    videos = dict(probed(files.root, tracked(unprobed, "annotations", "video")))
    _settle_frames(rows, stills, videos)
    rows.raise_faults(vocabulary if vocabulary.classes else None)

    corrected = corrected_moments(corrections, names, vocabulary.classes)
    partly = set(rows.table.loc[rows.table["partly_labelled"].eq(True), "video"])
    reading = Reading(vocabulary, partly_labelled=partly)
    rows.table = rows.table.drop(columns=["typed", "partly_labelled"])
    add_triplets(reading, rows.table[~rows.table["rejected"]], videos, stills, corrected)
    add_rejections(reading, rows.table, videos, stills)
    return reading


def add_triplets(
    reading: Reading,
    table: pd.DataFrame,
    videos: Mapping[str, VideoInfo],
    stills: Collection[str] = (),
    corrected: pd.DataFrame = NO_MOMENTS,
) -> None:
    """The rows are parsed, and each has its `frame`, `has_moment`, and any `first` and `last`."""
    reading.shapes |= {name: (*info.size, 1) for name, info in videos.items()}
    if "first" in table:
        _add_spans(reading, table, videos)
    table, cuts = spread_spans(table, videos, LABEL, corrected)
    table["moment"] = table.groupby(FRAME_KEY, sort=False).ngroup()
    table = table.sort_values("moment", kind="stable")
    _add_frames(reading, table, stills, videos, cuts)
    _add_labels(reading, table)


def corrected_frames(files: LabelFiles, corrections: Sequence[Path]) -> dict[str, list[int]]:
    """The result has the labelled frames of each video in which `corrections` change them.

    Only the corrected videos are opened. Faults are left for `read_triplet_table` to name.
    """
    try:
        rows = _typed_rows(files, check=False)
        classes = _parse_rows(rows, files.root).classes
        corrected = corrected_moments(corrections, rows.table["video"].unique().tolist(), classes)
        named = set(corrected["video"]).intersection(rows.table["video"])
        videos = dict(probed(files.root, (name for name in named if not is_picture(Path(name)))))
        _settle_frames(rows, set(), videos)
        rows.raise_faults()
    except BoxlessError:
        return {}
    table = rows.table[rows.table["video"].isin(videos) & ~rows.table["rejected"]]
    usual, kept = (
        spread_spans(table, videos, LABEL, moments)[0].groupby("video")["frame"].agg(set)
        for moments in (NO_MOMENTS, corrected)
    )
    return {name: sorted(map(int, kept[name])) for name in kept.index if kept[name] != usual[name]}


def _typed_rows(files: LabelFiles, *, check: bool) -> SheetRows:
    sheet = read_labels(files, REQUIRED_COLUMNS, check=check)
    span = SPAN if set(SPAN) <= set(sheet.header) else ()
    known = [*COLUMNS, *span]
    if span or not set(MOMENTS).isdisjoint(sheet.header):  # any serves, so no other is missed
        known = [name for name in known if name in sheet.header or name not in MOMENTS]
    if "frame" in sheet.header:
        known += [name for name in RATE_NAMES if name in sheet.header]
    if check:
        check_columns(sheet, known, LOOKALIKES)
    return SheetRows(sheet, known)


def _parse_rows(rows: SheetRows, root: Path) -> Vocabulary:
    mark_grouped_digits(rows)
    _parse_cells(rows)
    vocabulary = Vocabulary.of_triplets(rows.table[WORDS].drop_duplicates().to_numpy().tolist())
    rows.table["typed"] = rows.table["video"]
    find = MediaFinder(root).find
    rows.table["video"] = rows.parsed(rows.table["typed"], lambda typed: find(unguarded(typed)))
    rows.drop_faulty()
    rows.group_by("video")
    rows.settle_splits()
    return vocabulary


def _parse_cells(rows: SheetRows) -> None:
    given = pd.DataFrame({name: rows.filled(name) for name in REQUIRED_COLUMNS})
    rows.require(given.drop(columns="object").notna())
    is_alone = is_left_out(given["object"])
    repeat_subject_box(rows, is_alone)
    parse_boxes(rows, BOXES)
    is_answered = rows.filled("answer").notna()
    parse_answers(rows)
    table, seconds = rows.table, partial(parse_seconds, "time", decimal_comma=rows.decimal_comma)
    for name in WORDS:
        table[name] = rows.parsed(given[name], partial(_word, name))
    table["object"] = table["object"].mask(is_alone, NO_OBJECT)
    for name in IDS:
        table[name] = rows.filled(name).factorize()[0]
    table["frame"] = rows.parsed(rows.filled("frame"), parse_frame, "float")
    table["time"] = rows.parsed(rows.filled("time"), seconds, "float")
    table["split"] = rows.parsed(rows.filled("split"), parse_split)
    yes = partial(parse_yes, "partly_labelled")
    table["partly_labelled"] = rows.parsed(rows.filled("partly_labelled"), yes, "object")
    if "start" in table:
        parse_spans(rows)
    rows.spell_alike(WORDS)
    refuse_slips(rows, is_alone & given["object"].notna(), is_answered)
    rows.drop_faulty()


def _word(column: str, text: str) -> str:
    return one_name(column, unguarded(text))


def probed(root: Path, videos: Iterable[str]) -> Iterator[tuple[str, VideoInfo]]:
    for video in videos:
        # Extraction meets the same fault, and knows whether to stop or to skip.
        with suppress(BoxlessError):
            yield video, probe_video(root / video)


def _settle_frames(rows: SheetRows, stills: set[str], videos: Mapping[str, VideoInfo]) -> None:
    table, frame, time = rows.table, rows.table["frame"], rows.table["time"]
    rows.refuse(
        table["video"].isin(stills) & ((time > 0) | (frame > 1)),
        lambda row: f"{row.video} is a picture, so leave its frame and time empty.",
    )
    # Null, and so never at fault, for a picture or a video that cannot be read.
    rate, count = rates_and_counts(table, videos)
    end, shown_at = count / rate, (frame - 1) / rate
    check_units(rows, rate, end)
    rows.refuse(time > end + 1 / rate, partial(past_the_end, "time", end))
    rows.refuse(
        frame > count,
        lambda row: f"the frame is {row.frame:.0f}, but {row.typed} has {count[row.name]:.0f}.",
    )
    rows.refuse(
        (shown_at - time).abs() > 1,
        lambda row: (
            f"frame {row.frame:.0f} is at {shown_at[row.name]:.2f} s, but the time is "
            f"{row.time:g} s. Give only one of them."
        ),
    )
    if "start" in table:
        settle_spans(rows, stills, rate, count)
    table["has_moment"] = has_moment(table)
    table["time"] = table["time"].mask(frame.notna())
    position = (table["time"] * rate).fillna((count - 1) / 2).round()
    table["frame"] = frame.fillna((1 + position).clip(upper=count)).fillna(1).astype(np.int32)
    refuse_contradictions(rows, rate)


def _add_spans(reading: Reading, table: pd.DataFrame, videos: Mapping[str, VideoInfo]) -> None:
    """In a video with spans, a row with no span and no moment is a span of the whole clip."""
    has_span = table["first"].notna()
    timed = {name: videos[name] for name in table.loc[has_span, "video"].unique()}
    spans = table[table["video"].isin(timed) & (has_span | ~table["has_moment"])]
    rate, count = rates_and_counts(spans, timed)
    reading.timed_videos |= timed
    reading.spans.add_table(
        spans.assign(
            subject_class=spans["subject"],
            object_class=spans["object"],
            start=spans["start"].fillna(0),
            end=np.fmin(spans["end"], count / rate),
        )
    )


def _add_frames(
    reading: Reading,
    table: pd.DataFrame,
    stills: Collection[str],
    videos: Mapping[str, VideoInfo],
    cuts: Mapping[str, Frames],
) -> None:
    frames = table.loc[~table["moment"].duplicated(), [*FRAME_KEY, "split"]]
    frames["labelled"] = frames["split"] == "train"
    walked = frames[frames["labelled"] & frames["video"].isin(videos)].groupby("video")["frame"]
    context = {
        name: context_frames(
            sorted(own.tolist()),
            videos[str(name)],
            [*cuts.get(str(name), ())],
            reading.frame_interval,
        )
        for name, own in walked
    }
    unlabelled = pd.Series(context, dtype=object).explode().dropna().astype(np.int32)
    added = {"video": unlabelled.index.astype("str"), "frame": unlabelled.array}
    frames = pd.concat(
        [frames, pd.DataFrame(added).assign(split="train", labelled=False)], ignore_index=True
    )
    frames = frames.assign(**NO_SPANS | {"stretch": stretches(frames, cuts)})
    name, is_still = frames["video"], frames["video"].isin(stills)
    reading.frames.add_table(
        frames.assign(picture_file=name.where(is_still), video_file=name.mask(is_still))
    )


def _add_labels(reading: Reading, table: pd.DataFrame) -> None:
    unboxed = table[BOXES[0]].isna()
    unboxed_share = unboxed.groupby(table["moment"]).transform("mean")
    reading.labels.add_table(weak_pairs(table))
    reading.truth.add_table(true_pairs(table[unboxed_share == 0]))
    # A span needs no box to be scored.
    is_span = table["video"].isin(reading.timed_videos) & (
        table["first"].notna() | ~table["has_moment"]
    )
    is_lost = unboxed & ((unboxed_share < 1) | ((table["split"] == "test") & ~is_span))
    lost = table.loc[is_lost, [*FRAME_KEY, *WORDS]]
    words = (lost["subject"] + " " + lost["predicate"] + " " + lost["object"]).str.rstrip()
    reading.exclusions.add_table(lost.assign(label=words, reason=UNSCORED))


def context_frames(
    labelled: Sequence[int],
    info: VideoInfo,
    cuts: Sequence[int] = (),
    interval: float = FRAME_INTERVAL,
) -> list[int]:
    """The frames lie at even steps from the labelled ones, nearest first, none crowding another.

    No step passes one of the `cuts`, the frames at which a new stretch begins.
    """
    step = max(round(interval * info.rate), 1)
    last = info.frame_count - 2  # the count can be a little high
    vicinity = range(-(step // 2), step // 2 + 1)
    crowded = {frame + offset for frame in labelled for offset in vicinity}
    chosen: list[int] = []
    by_minute: Counter[float] = Counter()
    for distance in range(step, (CONTEXT_REACH + 1) * step, step):
        for anchor, side in product(labelled, (-1, 1)):
            frame = anchor + side * distance
            minute = (frame - 1) // (60 * info.rate)
            is_free = 1 <= frame <= last and frame not in crowded
            if (
                is_free
                and by_minute[minute] < MAX_CONTEXT_FRAMES
                and bisect(cuts, frame) == bisect(cuts, anchor)
            ):
                chosen.append(frame)
                by_minute[minute] += 1
                crowded.update(frame + offset for offset in vicinity)
    return chosen
