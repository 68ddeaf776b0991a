"""A video's events, written for other tools: ELAN, BORIS, and any player of subtitles."""

import html
import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from openpyxl import Workbook  # type: ignore[import-untyped]
from pympi import Eaf
from pysubs2 import SSAEvent, SSAFile

from boxless.core.errors import BoxlessError
from boxless.data.coding.meanings import exact_text, numbered_name
from boxless.scene_graphs.prediction import Export
from boxless.scene_graphs.prediction.events import Event
from boxless.scene_graphs.prediction.sources import Source, printable
from boxless.storage.atomic import atomic_path
from boxless.storage.exported import is_untouched_export, record_export

logger = logging.getLogger(__name__)


def export_events(source: Source, events: Sequence[Event], kinds: Iterable[Export]) -> list[Path]:
    """Write a video's events in each kind, and list the files. A user's work is never replaced."""
    written = []
    for kind in dict.fromkeys(kinds) if source.events in source.results else ():
        suffix, write = WRITERS[kind]
        path = source.result(suffix)
        if os.path.lexists(path) and not is_untouched_export(path):
            logger.warning(
                "%s is your own, or was edited, so it is kept. To export again, move it away.",
                printable(str(path)),
            )
            continue
        try:
            with atomic_path(path) as partial:
                write(sorted(events, key=lambda event: event.start), source.file, partial)
            record_export(path)
        except OSError as error:
            raise BoxlessError(f"{path} could not be written: {error}") from None
        written.append(path)
    return written


def _write_eaf(events: Sequence[Event], video: Path, path: Path) -> None:
    """Each triplet has a tier. A tier's annotations cannot overlap, so it may have several."""
    document = Eaf(author="boxless")
    # ELAN writes its links with no escapes, and its type for a video that it cannot tell.
    relative = printable(os.path.relpath(video.resolve(), path.parent.resolve()))
    document.add_linked_file(
        f"file://{printable(str(video.resolve()))}",
        relative if relative.startswith("../") else f"./{relative}",
        "video/mp4" if video.suffix.lower() == ".mp4" else "video/*",
    )
    if events:
        document.remove_tier("default")
    lanes: dict[str, list[int]] = defaultdict(list)  # by triplet, when each of its tiers is free
    for event in sorted(events, key=_triplet):
        (start, end), ends = _milliseconds(event), lanes[_triplet(event)]
        lane = next((lane for lane, free in enumerate(ends) if free <= start), len(ends))
        tier = f"{_triplet(event)} ({lane + 1})" if lane else _triplet(event)
        if lane == len(ends):
            document.add_tier(tier)
        ends[lane : lane + 1] = [end]
        document.add_annotation(tier, start, end, exact_text(*_tracked_words(event)))
    document.add_property("lastUsedAnnotationId", len(events) + 1)
    document.to_file(path)


def _write_boris(events: Sequence[Event], video: Path, path: Path) -> None:
    """BORIS pairs a state's two rows by their words, so the words name the tracks."""
    rows = [(event.end, *_tracked_words(event), "") for event in events]
    rows += [(event.start, *_tracked_words(event), f"score {event.score:.2f}") for event in events]
    book = Workbook()
    book.active.append(["time", "subject", "code", "modifier", "comment"])
    for row in sorted(rows, key=lambda row: row[0]):
        book.active.append(row)
    for words in book.active.iter_rows(min_col=2):
        for cell in words:
            cell.data_type = "s"  # or a class that begins with = would be a formula
    book.save(path)


def _write_vtt(events: Sequence[Event], video: Path, path: Path) -> None:
    subtitles = SSAFile()
    for event in events:
        text = html.escape(event.text, quote=False).replace("\\", "&#92;")  # pysubs2's own escape
        subtitles.append(SSAEvent(*_milliseconds(event), text))
    subtitles.save(str(path), format_="vtt", keep_ssa_tags=True)


def _triplet(event: Event) -> str:
    return exact_text(event.subject, event.predicate, event.object)


def _tracked_words(event: Event) -> tuple[str, str, str]:
    subject = numbered_name(event.subject, event.subject_track)
    return subject, event.predicate, numbered_name(event.object, event.object_track)


def _milliseconds(event: Event) -> tuple[int, int]:
    start = round(1000 * event.start)
    return start, max(round(1000 * event.end), start + 1)


WRITERS = {
    Export.EAF: (".eaf", _write_eaf),
    Export.BORIS: (".boris.xlsx", _write_boris),
    Export.VTT: (".vtt", _write_vtt),
}
