"""The files of BORIS and ELAN become one sheet with the columns of labels.csv."""

import logging
from collections import Counter
from collections.abc import Sequence
from math import isnan
from pathlib import Path

from boxless.core.errors import LISTED, BoxlessError, some_of
from boxless.data.coding.boris import read_boris
from boxless.data.coding.elan import read_elan
from boxless.data.coding.events import Coding, Names
from boxless.data.coding.files import MEANINGS, LabelFiles
from boxless.data.coding.meanings import ANYONE, Cells, Meanings, UnclearError
from boxless.data.sheets.reading import NoHeaderError, Sheet, read_sheet

logger = logging.getLogger(__name__)


def read_labels(files: LabelFiles, required: Sequence[str], *, check: bool) -> Sheet:
    """A table with the `required` columns is read as it is. Only a `check` gives warnings."""
    if files.table is None:
        return _sheet(_codings(files, check), files, check)
    try:
        sheet = read_sheet(files.table, required)
    except NoHeaderError as fault:
        try:
            codings = read_boris(files.table, files.root, check=check)
        except NoHeaderError:
            raise fault from None
        return _sheet(codings, files, check)
    if check and files.meanings:
        logger.warning("%s is not used, since %s has triplets.", files.meanings, files.table)
    return sheet


def _codings(files: LabelFiles, check: bool) -> list[Coding]:
    codings, faults = [], []
    for path in files.coded:
        try:
            if path.suffix.lower() == ".eaf":
                codings.append(read_elan(path, files.root))
            else:
                codings += read_boris(path, files.root, check=check)
        except BoxlessError as error:
            faults += str(error).splitlines()
    if faults:
        raise BoxlessError("\n".join(faults[:LISTED]))
    return codings


def _sheet(codings: list[Coding], files: LabelFiles, check: bool) -> Sheet:
    meanings = Meanings(files.meanings, check=check)
    mapping = files.meanings or files.root / MEANINGS
    events = [event for coding in codings for event in coding.events]
    ignored: Counter[str] = Counter()
    triplets: dict[Names, list[Cells]] = {}
    unclear: dict[Names, str] = {}
    places, rows = [], []
    for place, video, start, end, names, cells in events:
        if name := meanings.ignored(names):
            ignored[name] += 1
            continue
        try:
            if isnan(start + end):
                raise UnclearError(f"'{names.behaviour}' has no time. Align it, or ignore it.")
            triplets[names] = triplets.get(names) or meanings.triplets(names)
        except UnclearError as cause:
            unclear.setdefault(names, f"{place}: {cause}")
            continue
        span = {"video": video, "start": f"{start:.9f}", "end": f"{end:.9f}"}
        rows += [span | triplet | dict(cells) for triplet in triplets[names]]
        places += [place] * len(triplets[names])
    if unclear:
        first, more = list(unclear.values())[:10], len(unclear) - 10
        advice = (
            f"Say what the names mean in {mapping}: give each the words that it stands for, "
            "or yes under ignore. Start from these rows:"
        )
        rest = [f"And {more:,} more."] if more > 0 else []
        raise BoxlessError("\n".join([*first, *rest, advice, "", meanings.starter(unclear)]))
    if check:
        _warn(codings, {row["video"] for row in rows}, ignored, meanings, mapping)
    if not rows:
        raise BoxlessError(f"There is no event to read in {some_of(map(str, files.labels))}.")
    return Sheet.of_rows(files.labels[0], rows, places)


def _warn(
    codings: list[Coding], labelled: set[str], ignored: Counter[str], meanings: Meanings, path: Path
) -> None:
    codings_of = Counter(video for each in codings for video in {e.video for e in each.events})
    played = {video for coding in codings for video in coding.videos}
    notes = {
        f"{path} leaves out these events": [f"{n:,} × {name}" for name, n in ignored.items()],
        f"{path} has names that no event needs": meanings.unused,
        "These videos are not read, as they have no event or are a second view": played - labelled,
        "These videos are coded more than once, and every coding is read as true": [
            video for video, count in codings_of.items() if count > 1
        ],
        f"These subjects are read as classes. Give the class of any individual in {path}": (
            meanings.guessed_subjects - {ANYONE}
        ),
    }
    for note, names in notes.items():
        if names:
            logger.warning("%s: %s.", note, some_of(sorted(names), LISTED))
