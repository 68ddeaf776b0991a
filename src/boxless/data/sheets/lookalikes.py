"""A lookalike is an unknown column whose cells would change the labels, if they were read."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from boxless.data.sheets.cells import BLANKS, NO, YES
from boxless.data.sheets.reading import Sheet


class Lookalike(NamedTuple):
    name: str  # a pattern
    cell: str  # the pattern of a cell that would act, in lower case
    reason: str  # completes "the column 'in' "
    unless: tuple[str, ...] = ()  # known columns, any of which says the same for its row
    beside: tuple[str, ...] = ()  # known columns, of which the row must fill one
    varies: bool = False  # it acts only where it differs within a video


NOTE = r"(note|comment|remark).*"
ANY, NUMBER = r".+", r".*\d.*"
CLOCK = r"(\d+:\d\d([:;.,]\d+)*|[\d.,]+ ?(ms|s|secs?|seconds))"
RANGE = r"\W?[\d.,:]+ ?s? ?(-+>?|–|to|[,;] |[;/]) ?[\d.,:]+ ?s?\W?"

UNIT = r"(t|tc|time|timecode|frame|point|mark|ms|s|secs?|seconds)"
EDGES = "start|begin|beginning|onset|end|stop|finish|offset|until|anfang|beginn|ende|d[ée]but|fin"
EDGE_NAMES = (
    rf"(?!.*date)(.*_)?{UNIT}?({EDGES}|ini[cz]io){UNIT}?(_.*)?|t_?([012]|min|max)"
    rf"|((.*_)?{UNIT}_?|(clip|source|src|record|rec)_)?(in|out|from|to|von|bis)(_?{UNIT})*"
    r"|(first|last)_?frame"
)
MOMENT_NAMES = (
    r"(?!.*(rate|count|total|num_|width|height|size|length|duration))"
    r"(.*_)?(time(stamp|code)?s?|(key)?frames?(no|num|number|id|idx|index)?|sec(ond)?s?|ms|msec"
    r"|minutes?)(_.*)?|t|ts|tc|at|when|moment|zeit|temps|tiempo"
)
AS_SPAN = "A span needs both a 'start' and an 'end', in seconds."
AS_MOMENT = f"looks like a moment. Name it 'time', in seconds, or 'frame'. {AS_SPAN}"
PLACED = ("time", "frame", "start")

SPANS = (
    Lookalike(EDGE_NAMES, NUMBER, f"looks like one end of a span. {AS_SPAN}", ("start",)),
    Lookalike(
        r"(.*_)?(time)?(span|interval|segment|range|period|time)s?(_.*)?",
        RANGE,
        f"looks like a span. {AS_SPAN}",
        ("start",),
    ),
    Lookalike(
        rf"(event_)?(duration|dur|length)(_{UNIT})?",
        NUMBER,
        f"looks like the length of a span. {AS_SPAN}",
        ("start",),
        beside=("time", "frame"),
    ),
    Lookalike(MOMENT_NAMES, NUMBER, AS_MOMENT, PLACED),
    Lookalike(r"(?!.*(duration|length)).*", rf"{CLOCK}(\W+{CLOCK})?", AS_MOMENT, PLACED),
    Lookalike(
        r"(time_?)?units?",
        r"ms|msec|milli.*|min.*|frames?",
        "gives another unit, but times are read as seconds. Convert them.",
        beside=("time", "start"),
    ),
    Lookalike(
        r"status|state|(event|behaviou?r)_type|event",
        r"stop|end|offset",
        f"looks as if a span had two rows. Give it one. {AS_SPAN}",
        ("start",),
    ),
)
DENIED = "marks rows that do not hold or count, and every row is read as true. Delete those rows."
DENIALS = (
    Lookalike(
        r"(is_?)?(present|presence|holds|true|positive|polarity|valid|correct|verdict|accepted"
        r"|included?|keep|use|value|label|answer|confidence)",
        NO,
        DENIED,
    ),
    Lookalike(
        r"(is_?)?(not|negat(ed|ion|ive)|absent|false|wrong|invalid|rejected|ignored?|excluded?"
        r"|skip|deleted?|removed?|discard|difficult|crowd)",
        YES,
        DENIED,
    ),
)
SECOND_LABEL = Lookalike(
    r"(subject|predicate|object|class)(e?s|_?\d+|_b)|(second|other)_(subject|predicate|object|class)",
    ANY,
    "would be ignored. Give each label its own row.",
)
IDENTITY = Lookalike(
    r"(subj(ect)?|obj(ect)?|person|actor|agent|animal|track|instance)_?"
    r"(id|no|nr|num|number|track|track_id|instance)|track|instance|individual",
    ANY,
    "seems to tell apart things of one class. Name it 'subject_id' or 'object_id'.",
    ("subject_id", "object_id"),
    varies=True,
)
BOX_NAMES = r"(.*_)?([xy]_?([12]|min|max|cent(er|re))|b?box(es)?(_[xy].*)?)|x|y|cx|cy|left|top"


def lookalike_fault(
    sheet: Sheet, known: Sequence[str], place: int, lookalikes: Sequence[Lookalike]
) -> str | None:
    """The result is the reason of the first of `lookalikes` that the column at `place` acts as."""
    name = sheet.header[place]
    for each in () if re.fullmatch(NOTE, name) else lookalikes:
        if re.fullmatch(each.name, name) and _acts(sheet, known, place, each):
            return f"{each.reason} If it is a note of your own, start its name with 'note'."
    return None


def _acts(sheet: Sheet, known: Sequence[str], place: int, lookalike: Lookalike) -> bool:
    def fills(names: Sequence[str]) -> pd.Series:
        places = [at for at, name in enumerate(sheet.header) if name in names and name in known]
        filled = {at: ~sheet.column(at).str.lower().isin(BLANKS) for at in places}
        return pd.DataFrame(filled, sheet.rows).any(axis=1)

    cells = sheet.column(place).str.lower()
    acts = cells.str.fullmatch(lookalike.cell) & ~cells.isin(BLANKS) & ~fills(lookalike.unless)
    if lookalike.beside:
        acts &= fills(lookalike.beside)
    if lookalike.varies:
        videos = sheet.column(sheet.header.index("video"))
        return bool((cells[acts].groupby(videos[acts]).nunique() > 1).any())
    return bool(acts.any())
