"""A user's own videos or pictures, with a labels.csv. docs/own-labels.md is the reference."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from tqdm import tqdm

from boxless.core.errors import BoxlessError
from boxless.data.media.decoding import VideoInfo, probe_video
from boxless.data.media.names import is_picture
from boxless.data.reading import UNSCORED, Label, Reading
from boxless.data.sheets.cells import COLUMNS, CellError, LabelRow, parse_row
from boxless.data.sheets.columns import check_columns
from boxless.data.sheets.format import RowFaults, SheetFormat
from boxless.data.sheets.media_names import MediaFinder
from boxless.data.sheets.reading import Sheet, read_sheet
from boxless.data.vocabulary import Vocabulary

MOMENTS = ("frame", "time")
LOOKALIKES = {
    r"(.*_)?(time(stamp)?s?|frames?|start|begin|end|onset|sec(ond)?s?|ms)(_.*)?|t": (
        "looks like a moment, and without it every label would be on the middle frame. Name it "
        "'time' or 'frame', or add an empty column of that name."
    ),
}

# The unlabelled frames that propagation walks.
CONTEXT_INTERVAL = 0.5  # seconds
CONTEXT_REACH = 8  # frames to either side of a labelled one
MAX_CONTEXT_FRAMES = 64  # of a video, since the model takes all its frames at once


class LabelTable(SheetFormat, name="table"):
    annotation_origin = "you: a table with the columns video, subject, predicate and object"

    def read(self, root: Path) -> Reading:
        faults = RowFaults(path := self.label_file(root))
        check_header(path, sheet := read_sheet(path))
        rows = []
        for number, cells in self.rows(sheet, COLUMNS, faults):
            with faults.noting(number):
                rows.append(parse_row(number, cells, decimal_comma=sheet.decimal_comma))

        find, rows = cache(MediaFinder(root).find), with_one_spelling(rows)
        rows_by_video: dict[str, list[LabelRow]] = defaultdict(list)
        for row in rows:
            with faults.noting(row.number):
                rows_by_video[find(row.video)].append(row)
        reading = Reading(
            Vocabulary.of_triplets((r.subject, [r.predicate], r.object) for r in rows)
        )
        for video in tqdm(rows_by_video, "Annotations", unit="video", disable=None):
            add_video(reading, root, video, rows_by_video[video], faults)
        if faults.faults:
            faults.vocabulary = reading.vocabulary if rows else None
            raise faults
        return reading


def check_header(path: Path, sheet: Sheet) -> None:
    if set(MOMENTS).isdisjoint(sheet.header):
        check_columns(path, sheet, COLUMNS, LOOKALIKES)
    else:  # either serves, so the other is not missed
        known = [name for name in COLUMNS if name in sheet.header or name not in MOMENTS]
        check_columns(path, sheet, known, {})


def with_one_spelling(rows: list[LabelRow]) -> list[LabelRow]:
    """A file that has both `sitting_on` and `sitting on` means one word."""
    words = {word for row in rows for word in (row.subject, row.predicate, row.object)}
    spelling = {w: spaced if (spaced := w.replace("_", " ")) in words else w for w in words}
    return [
        replace(
            row,
            subject=spelling[row.subject],
            predicate=spelling[row.predicate],
            object=spelling[row.object],
        )
        for row in rows
    ]


def add_video(
    reading: Reading, root: Path, video: str, rows: Sequence[LabelRow], faults: RowFaults
) -> None:
    still = is_picture(Path(video))
    info = None if still else probe_or_none(root / video)
    split = next((row.split for row in rows if row.split), "train")
    rows_by_frame: dict[int, list[LabelRow]] = defaultdict(list)
    for row in rows:
        with faults.noting(row.number):
            if row.split not in (None, split):
                raise CellError(f"{video} is in {row.split} here, but in {split} further up.")
            if still and (row.time or row.frame not in (None, 1)):
                raise CellError(f"{video} is a picture, so leave its frame and time empty.")
            rows_by_frame[frame_of(row, info) if info else row.frame or 1].append(row)

    training = split == "train"
    files = (video, None) if still else (None, video)
    for frame, its_rows in rows_by_frame.items():
        reading.add_frame(video, frame, split, training, *files)
        _add_frame_labels(reading, video, frame, its_rows, training)
    if training and info:
        for frame in context_frames(sorted(rows_by_frame), info):
            reading.add_frame(video, frame, split, False, *files)


def probe_or_none(path: Path) -> VideoInfo | None:
    try:
        return probe_video(path)
    except BoxlessError:
        return None  # extraction meets the same fault, and knows whether to stop or to skip


def frame_of(row: LabelRow, info: VideoInfo) -> int:
    duration = info.frame_count / info.rate
    if row.time is not None and row.time > duration + 1 / info.rate:
        hint = " A spreadsheet may have turned m:ss into h:mm:00." if row.time % 60 == 0 else ""
        raise CellError(
            f"the time is {row.time:g} s, but {row.video} ends at {duration:.2f} s.{hint}"
        )
    if row.frame is None:
        position = (info.frame_count - 1) / 2 if row.time is None else row.time * info.rate
        return min(1 + round(position), info.frame_count)
    if row.frame > info.frame_count:
        raise CellError(f"the frame is {row.frame}, but {row.video} has {info.frame_count}.")
    shown_at = (row.frame - 1) / info.rate
    if row.time is not None and abs(shown_at - row.time) > 1:
        raise CellError(
            f"frame {row.frame} is at {shown_at:.2f} s, but the time is {row.time:g} s. "
            "Give only one of them."
        )
    return row.frame


def _add_frame_labels(
    reading: Reading, video: str, frame: int, rows: Sequence[LabelRow], training: bool
) -> None:
    reading.add_labels(video, frame, _merged(rows, with_boxes=False))
    unboxed = [row for row in rows if not row.boxes]
    if not unboxed:
        reading.add_truth(video, frame, _merged(rows, with_boxes=True))
    elif len(unboxed) < len(rows) or not training:
        for row in unboxed:
            words = f"{row.subject} {row.predicate} {row.object}"
            reading.exclude(UNSCORED, video, frame, words)


def _merged(rows: Sequence[LabelRow], *, with_boxes: bool) -> list[Label]:
    """One pair for all rows with the same classes and ids.

    Only the truth may tell pairs apart by their boxes. Those that it finds so come last, so
    that the others keep the numbers of their weak labels.
    """
    instances: dict[object, dict[object, Label]] = defaultdict(dict)
    for row in rows:
        boxes = row.boxes if with_boxes and row.boxes else ((), ())
        alike = instances[row.subject, row.object, row.ids]
        pair = alike.setdefault(boxes, Label(row.subject, row.object, [], *boxes))
        pair.predicates.append(row.predicate)
    groups = [list(alike.values()) for alike in instances.values()]
    return [pairs[0] for pairs in groups] + [pair for pairs in groups for pair in pairs[1:]]


def context_frames(labelled: Sequence[int], info: VideoInfo) -> list[int]:
    """Frames at even steps from the labelled ones, the nearest first, none crowding another."""
    step = max(round(CONTEXT_INTERVAL * info.rate), 1)
    last = info.frame_count - 2  # the count can be a little high
    vicinity = range(-(step // 2), step // 2 + 1)
    crowded = {frame + offset for frame in labelled for offset in vicinity}
    chosen: list[int] = []
    for distance in range(step, (CONTEXT_REACH + 1) * step, step):
        for frame in (anchor + side * distance for anchor in labelled for side in (-1, 1)):
            if 1 <= frame <= last and frame not in crowded and len(chosen) < MAX_CONTEXT_FRAMES:
                chosen.append(frame)
                crowded.update(frame + offset for offset in vicinity)
    return chosen
