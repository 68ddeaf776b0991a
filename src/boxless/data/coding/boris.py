"""BORIS's exports become coded events: aggregated or tabular, in the old layout or the new.

BORIS keeps one clock for an observation. It starts at the time offset, and runs on through all the
files of the first player. The old layout, of version 7, does not give the length of each file.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate, pairwise
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.core.text import plain
from boxless.data.coding.events import CodedEvent, Coding, Names
from boxless.data.coding.links import linked_video
from boxless.data.media.decoding import probe_video
from boxless.data.sheets.cells import CellError, filled, parse_number, parse_seconds
from boxless.data.sheets.columns import check_columns
from boxless.data.sheets.lookalikes import DENIALS
from boxless.data.sheets.reading import NoHeaderError, Sheet, column_name, read_sheet, row_fault
from boxless.data.sheets.rows import SheetRows
from boxless.data.sheets.spans import OVERRUN

REQUIRED = ("subject", "behavior")
MEDIA = ("media_file_name", "media_file_path", "media_file")
PLAYED = ("media", "source", "media_duration_s", "total_length")  # these give a row's `Playlist`
MODIFIER = r"modifiers?(_\d+)?"
AS_IN_LABELS = ("split", "partly_labelled", "subject_id", "object_id")
OF_OBSERVATION = ("observation_id", "time_offset_s", "split", "partly_labelled")
READ = {*MEDIA, *PLAYED[1:], *AS_IN_LABELS, *OF_OBSERVATION}
READ |= {"start", "stop_s", "time", "status", "behavior_type"}
# BORIS's other columns, none of which says what happens or when.
DESCRIPTIVE = (
    r"observation_(date|type|duration.*)|description|(coding|total)_duration|duration_s|fps.*"
    r"|behavioral_category|image_(index|file_path).*|comment.*"
)
EXPORT_AGAIN = "Export it again from the newest BORIS, and keep all its columns."


class Playlist(NamedTuple):
    videos: list[str]  # of the first player, in turn
    edges: list[float]  # the seconds at which each begins, and then infinity
    others: list[str]  # of the other players


def read_boris(path: Path, root: Path, *, check: bool) -> list[Coding]:
    """The result has each observation. Any other table raises a `NoHeaderError`."""
    rows = _typed_rows(read_sheet(path, REQUIRED), check)
    table = rows.table
    played = table[PLAYED[0]].str.cat(table[list(PLAYED[1:])], sep="\n")
    table["playlist"] = rows.parsed(played, partial(_playlist, root), "object")
    _parse_times(rows)
    rows.raise_faults()
    if "stop_s" not in table:
        _pair_states(rows)
        rows.raise_faults()

    observations: dict[tuple[str, str], Coding] = {}
    for number, row in zip(rows.table.index, rows.table.to_dict("records"), strict=True):
        videos, _, others = row["playlist"]
        coding = observations.setdefault(
            (row["observation_id"], videos[0]), Coding(videos + others, [])
        )
        coding.events.extend(_events(rows.place(number), row))
    return list(observations.values())


def _typed_rows(sheet: Sheet, check: bool) -> SheetRows:
    header = set(sheet.header)
    media = [name for name in MEDIA if name in header]
    is_tabular = "time" in header and not header.isdisjoint({"status", "behavior_type"})
    is_aggregated = {"start", "stop_s"} <= header
    if not (media or "source" in header) or not (is_aggregated or is_tabular):
        cause = "the header lacks BORIS's columns for the media file, or for the start and stop."
        raise NoHeaderError(row_fault(sheet.path, sheet.header_row, f"{cause} {EXPORT_AGAIN}"))
    read = [*REQUIRED, *(n for n in sheet.header if n in READ or re.fullmatch(MODIFIER, n))]
    if check:
        descriptive = [name for name in sheet.header if re.fullmatch(DESCRIPTIVE, name)]
        check_columns(sheet, read + descriptive, DENIALS)
    rows = SheetRows(sheet, [name for name in read if name != "source"])
    if "source" in header:  # it lists every file's path, so it may pass the limit of a cell
        rows.table["source"] = sheet.column(sheet.header.index("source")).str.replace("\n", " ")
    # The old tabular layout has these above its header.
    above = {column_name(cells[0]): cells[1].strip() for cells in sheet.title if len(cells) > 1}
    for name in (*OF_OBSERVATION, *PLAYED[1:]):
        if name not in header:
            rows.table[name] = above.get(name, "") if name in OF_OBSERVATION else ""
    rows.table["media"] = rows.table[media[0]] if media else ""
    return rows


def _playlist(root: Path, cells: str) -> Playlist:
    media, source, durations, total = cells.split("\n")
    first, *others = re.split(r"(?i)\|?player #\d+: ?", source)[1:] or [""]
    lengths = durations.split("|")[0].split(";")
    files = first.split(";")
    if len(lengths) != len(files) and not (lengths[0] and len(lengths) == 1):
        raise CellError(f"its files and their durations are not both listed. {EXPORT_AGAIN}")
    if len(lengths) == 1:
        files = [media if filled(media) not in (None, "not found", "live") else first]
    if not files[0]:
        raise CellError("it has no media file. Export only the observations of videos.")
    videos = [linked_video(root, file) for file in files]
    if filled(total):
        _check_is_one_file(root, videos[0], parse_number("total length", total, True))
    seconds = (parse_number("media duration", each, True) for each in lengths[:-1])
    beside = [linked_video(root, file) for each in others for file in each.split(";")]
    return Playlist(videos, [0, *accumulate(seconds), inf], beside)


def _check_is_one_file(root: Path, video: str, total: float) -> None:
    with suppress(BoxlessError):  # a video that is missing or broken is named later
        if total > (duration := probe_video(root / video).duration) + OVERRUN:
            raise CellError(
                f"its observation lasts {total:g} s and {video} only {duration:.2f} s, and this "
                f"layout does not say when each file begins. {EXPORT_AGAIN}"
            )


def _parse_times(rows: SheetRows) -> None:
    """The columns `start` and `end` get seconds from the start of the observation's first video."""
    table = rows.table
    names = ["start", "stop_s"] if "stop_s" in table else ["time"]
    given = pd.DataFrame({name.removesuffix("_s"): rows.filled(name) for name in names})
    rows.require(given.notna().assign(behavior=table["behavior"] != ""))
    # BORIS groups no digits, so in a file with no decimal point, 8,125 is a spreadsheet's 8.125.
    comma = not any(given[name].str.contains(".", regex=False).any() for name in given)
    offset = rows.parsed(
        rows.filled("time_offset_s"), partial(parse_number, "offset", decimal_comma=True), "float"
    )
    # A row that the user added may leave out what its observation's other rows say.
    offset = offset.fillna(offset.groupby(table["observation_id"]).transform("first")).fillna(0)
    seconds = [
        rows.parsed(given[name], partial(_signed_seconds, name, comma), "float") - offset
        for name in given.columns
    ]
    table["start"], table["end"] = seconds[0].round(9), seconds[-1].round(9)
    rows.refuse(table["start"] < 0, lambda row: f"it is {-row.start:g} s before its video starts.")


def _signed_seconds(column: str, decimal_comma: bool, text: str) -> float:
    """A time offset may be negative, and so may the times."""
    seconds = parse_seconds(column, text.removeprefix("-"), decimal_comma)
    return -seconds if text.startswith("-") else seconds


def _pair_states(rows: SheetRows) -> None:
    """The row of each START gains the time of its STOP, whose row goes."""
    table = rows.table
    status = rows.filled("status" if "status" in table else "behavior_type")
    rows.refuse(
        ~status.isin(["start", "stop", "point"]), lambda _: "it is not a START, STOP or POINT."
    )
    edges = table.assign(stops=status == "stop")[status.isin(["start", "stop"])]
    edges = edges.sort_values(["start", "stops"])  # a spreadsheet may have sorted them otherwise
    key = [
        "observation_id",
        "source",
        *REQUIRED,
        *(n for n in table.columns if re.fullmatch(MODIFIER, n)),
    ]
    stop_of: dict[int, int] = {}
    for spelling in (str, plain):  # codes may differ by case alone, but so may a retyped cell
        begun: dict[tuple[str, ...], deque[int]] = defaultdict(deque)
        unpaired = edges[["stops", *key]].drop([*stop_of, *stop_of.values()])
        for number, stops, *state in unpaired.itertuples():
            waiting = begun[tuple(map(spelling, state))]
            if not stops:
                waiting.append(number)
            elif waiting:
                stop_of[waiting.popleft()] = number
    is_paired = table.index.isin([*stop_of, *stop_of.values()])
    rows.refuse(
        (status != "point") & ~is_paired,
        lambda row: (
            f"'{row.behavior}' has no {'STOP' if status[row.name] == 'start' else 'START'} with "
            "the same subject and modifiers. In BORIS, fix the unpaired events."
        ),
    )
    table.loc[list(stop_of), "end"] = table.loc[list(stop_of.values()), "end"].to_numpy()
    rows.sound &= status != "stop"


def _events(place: str, row: dict[Any, Any]) -> Iterator[CodedEvent]:
    """A state that runs from one file into the next is an event in each."""
    modifiers = tuple(
        (column.replace("_", " #"), name.strip())
        for column in row
        if re.fullmatch(MODIFIER, column)
        for name in re.split("[|,]", row[column])
        if filled(name)
    )
    names = Names(row["subject"], "", row["behavior"], modifiers)
    cells = {name: row[name] for name in AS_IN_LABELS if row.get(name)}
    start, end, (videos, edges, _) = row["start"], row["end"], row["playlist"]
    for video, (low, high) in zip(videos, pairwise(edges), strict=True):
        if low <= start < high or start < low < end:
            yield CodedEvent(
                place, video, max(start, low) - low, min(end, high) - low, names, cells
            )
