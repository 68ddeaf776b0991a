"""A sheet's other columns are the user's own, unless leaving one out would change the labels."""

import logging
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from boxless.core.errors import BoxlessError
from boxless.core.text import plain
from boxless.data.sheets.cells import BLANKS
from boxless.data.sheets.lookalikes import Lookalike, lookalike_fault
from boxless.data.sheets.reading import Sheet, row_fault

logger = logging.getLogger(__name__)

SPLIT_NAMES = r"(.*_)?(split|set|subset|fold|partition|phase|train|test|val|holdout)(_?(id|\d+))?"
HELD_OUT = {"test", "testing", "val", "valid", "validation", "dev", "eval", "holdout"}


def check_columns(sheet: Sheet, known: Sequence[str], lookalikes: Sequence[Lookalike]) -> None:
    """An unknown column is refused if it would change the labels, and otherwise named in a log."""
    if faults := list(_faults(sheet, known, lookalikes)):
        raise BoxlessError(row_fault(sheet.path, sheet.header_row, " Also, ".join(faults)))
    unused = [
        name or f"column {place + 1}"
        for place, name in enumerate(sheet.header)
        if name not in known and (name or _words(sheet, place))
    ]
    warn_of_columns(sheet.path, unused)


def warn_of_columns(path: Path | str, unused: Sequence[str]) -> None:
    if unused:
        logger.warning("%s: these columns are not used: %s.", path, ", ".join(unused))


def _faults(sheet: Sheet, known: Sequence[str], lookalikes: Sequence[Lookalike]) -> Iterator[str]:
    header = sheet.header
    absent = [name for name in known if name not in header]
    has_split = "split" in header and bool(_words(sheet, header.index("split")))
    lacks_split = "split" in known and not has_split
    for place, name in enumerate(header):
        if name in known:
            if name in header[:place]:
                yield f"the header has the column {name} twice."
        elif near := [other for other in absent if name.startswith(other)] or get_close_matches(
            name, absent, n=1, cutoff=0.8
        ):
            yield (
                f"the column '{name}' is unknown. Did you mean '{near[0]}'? "
                "If it is a note of your own, give it a name less like that."
            )
        elif lacks_split and _is_a_split(name, words := _words(sheet, place)):
            yield (
                f"the column '{name or place + 1}' holds {' and '.join(sorted(words)[::-1][:3])}, "
                "and as it is, every row would be trained on. Put train or test under 'split'."
            )
        elif reason := lookalike_fault(sheet, known, place, lookalikes):
            yield f"the column '{name or place + 1}' {reason}"


def _is_a_split(name: str, words: set[str]) -> bool:
    if re.fullmatch(SPLIT_NAMES, name):
        return len(words) > 1 or bool(words & HELD_OUT)
    stems = {word.rstrip("0123456789_- ") for word in words}  # as in COCO's val2014
    return bool(stems & HELD_OUT) and (stems <= HELD_OUT or bool(stems & {"train", "training"}))


def _words(sheet: Sheet, place: int) -> set[str]:
    return set(map(plain, sheet.column(place).unique())) - BLANKS
