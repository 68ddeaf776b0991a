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
from boxless.data.reading import Collector, Pair, Reading
from boxless.data.sheets.cells import CellError, LabelRow
from boxless.data.sheets.media_names import MediaFinder
from boxless.data.sheets.reading import blaming_row, label_file
from boxless.data.sheets.triplets import read_label_sheet
from boxless.data.vocabulary import Phrase, PredicateGroup, Vocabulary

MAX_SUBJECTS = 8

# The unlabelled frames that propagation walks.
CONTEXT_INTERVAL = 0.5  # seconds
CONTEXT_REACH = 8  # frames to either side of a labelled one
MAX_CONTEXT_FRAMES = 64  # of a video, since the model takes all its frames at once


def read(root: Path) -> Reading:
    path = label_file(root)
    rows = with_one_spelling(read_label_sheet(path))
    find = cache(MediaFinder(root).find)
    rows_by_video: dict[str, list[LabelRow]] = defaultdict(list)
    for row in rows:
        with blaming_row(path, row.number):
            rows_by_video[find(row.video)].append(row)
    collector = Collector()
    for video, its_rows in tqdm(rows_by_video.items(), "Annotations", unit="video", disable=None):
        add_video(collector, path, video, its_rows)
    return collector.finish(vocabulary_of(rows))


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


def vocabulary_of(rows: Sequence[LabelRow]) -> Vocabulary:
    subjects, objects = {row.subject for row in rows}, {row.object for row in rows}
    predicates = tuple(sorted({row.predicate for row in rows}))
    return Vocabulary(
        classes=(*sorted(subjects), *sorted(objects - subjects)),
        subject_classes=tuple(sorted(subjects)),
        object_classes=tuple(sorted(objects)),
        max_subjects=MAX_SUBJECTS,
        groups=(PredicateGroup(name="predicates", predicates=predicates),),
        phrases={name: Phrase(text=name.replace("_", " ")) for name in predicates},
        prompt_groups=("predicates",),
    )


def add_video(collector: Collector, sheet: Path, video: str, rows: Sequence[LabelRow]) -> None:
    still = is_picture(Path(video))
    info = None if still else probe_or_none(sheet.parent / video)
    split = next((row.split for row in rows if row.split), "train")
    rows_by_frame: dict[int, list[LabelRow]] = defaultdict(list)
    for row in rows:
        with blaming_row(sheet, row.number):
            if row.split not in (None, split):
                raise CellError(f"{video} is in {row.split} here, but in {split} further up.")
            if still and (row.time or row.frame not in (None, 1)):
                raise CellError(f"{video} is a picture, so leave its frame and time empty.")
            rows_by_frame[frame_of(row, info) if info else row.frame or 1].append(row)

    training = split == "train"
    files = (video, None) if still else (None, video)
    for frame, its_rows in rows_by_frame.items():
        collector.add_frame(video, frame, split, training, *files)
        _add_frame_labels(collector, video, frame, its_rows, training)
    if training and info:
        for frame in context_frames(sorted(rows_by_frame), info):
            collector.add_frame(video, frame, split, False, *files)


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
    collector: Collector, video: str, frame: int, rows: Sequence[LabelRow], training: bool
) -> None:
    collector.add_labels(video, frame, _merged(rows, with_boxes=False))
    unboxed = [row for row in rows if not row.boxes]
    if not unboxed:
        collector.add_truth(video, frame, _merged(rows, with_boxes=True))
    elif len(unboxed) < len(rows) or not training:
        for row in unboxed:
            words = f"{row.subject} {row.predicate} {row.object}"
            collector.exclude("no boxes, so its frame is not scored", video, frame, words)


def _merged(rows: Sequence[LabelRow], *, with_boxes: bool) -> list[Pair]:
    """One pair for all rows with the same classes and ids.

    Only the truth may tell pairs apart by their boxes. Those that it finds so come last, so
    that the others keep the numbers of their weak labels.
    """
    instances: dict[object, dict[object, Pair]] = defaultdict(dict)
    for row in rows:
        boxes = row.boxes if with_boxes and row.boxes else ((), ())
        alike = instances[row.subject, row.object, row.ids]
        pair = alike.setdefault(boxes, Pair(row.subject, row.object, [], *boxes))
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
