"""A coder's names become triplets: by their own words, or by the rows of behaviours.csv."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from boxless.core.errors import LISTED, BoxlessError
from boxless.core.text import finder, plain
from boxless.data.coding.events import Names
from boxless.data.questions import split_question
from boxless.data.sheets.cells import one_name, parse_yes
from boxless.data.sheets.columns import check_columns
from boxless.data.sheets.no_object import STATED
from boxless.data.sheets.pairs import IDS, WORDS
from boxless.data.sheets.reading import read_sheet
from boxless.data.sheets.rows import SheetRows
from boxless.storage.csv_files import guarded, unguarded

HEADER = ("name", *WORDS, "ignore")
NOBODY = "no focal subject"  # BORIS's word for an event with no subject
ANYONE = "person"

Cells = dict[str, str]  # of a row of labels.csv, by column; none is empty


class UnclearError(Exception):
    """An event's names do not give a triplet. The message completes "labels.csv, row 7: "."""


class Meanings:
    """It has the rows of behaviours.csv, if there is one. Each gives a name some of the words."""

    def __init__(self, path: Path | None, *, check: bool) -> None:
        self._rows = _read_rows(path, check) if path else {}
        self._find = finder(self._rows, plain)
        self.unused = set(self._rows)
        self.guessed_subjects: set[str] = set()  # that were taken from a name with no row

    def ignored(self, names: Names) -> str | None:
        """The result is the name, if any, for which this event is left out."""
        own = (names.actor, names.tier, names.behaviour, *self._modifiers(names))
        return next(filter(self._is_ignored, own), None)

    def triplets(self, names: Names) -> list[Cells]:
        """An event has a triplet for each of its objects, or one with no object."""
        (actor, tier, behaviour, _), modifiers = names, self._modifiers(names)
        of_tier = self._row(tier) or {}
        if not behaviour or "predicate" in of_tier:  # the tier is the behaviour
            modifiers = [behaviour, *modifiers] if behaviour else modifiers
            behaviour = re.sub(r" \(\d+\)$", "", tier)
        said = (self._row(actor) or {}) | of_tier | (self._row(behaviour) or {})
        objects, unknown = [], []
        for name in modifiers:
            row = self._row(name)
            if row is None:
                unknown.append(name)
            elif "predicate" in row:
                said |= row
            elif thing := row.get("object") or row.get("subject"):
                objects.append((thing, row.get("object_id") or row.get("subject_id") or name))
        objects += [(name, name) for name in unknown]

        actor = "" if plain(actor) == NOBODY else actor
        is_guessed = "subject" not in said and "|" not in behaviour
        if "predicate" not in said:
            said = _spoken(behaviour, said.get("subject", actor), bool(objects)) | said
        if not (subject := said.get("subject", actor)):
            raise UnclearError(f"'{behaviour}' has no subject.")
        if unknown and len(objects) + ("object" in said) > 1:
            rivals = [*filter(None, [said.get("object")]), *(thing for thing, _ in objects)]
            raise UnclearError(f"the object of '{behaviour}' could be {' or '.join(rivals)}.")
        if is_guessed:
            self.guessed_subjects.add(_numbered(subject)[0])
        whole = said | _one("subject", subject, said.get("subject_id", actor))
        objects = objects or [(said.get("object", ""), said.get("object_id", ""))]
        return [whole | _one("object", *each) for each in objects]

    def starter(self, unclear: Collection[Names]) -> str:
        """The result is CSV, with a row for each name in these events that may need words."""
        texts = defaultdict(set)
        for names in unclear:
            texts[names.tier].add(names.behaviour)
        actors = {names.actor: plain(names.actor) for names in unclear}
        rows = {name: {} if kind == NOBODY else {"subject": kind} for name, kind in actors.items()}
        for _, tier, behaviour, modifiers in unclear:
            for name in [tier, *(holder for holder, _ in modifiers)] if tier else ():
                rows.setdefault(name, {})
            if not tier or len(texts[tier]) <= LISTED:  # or else it is free text, such as speech
                rows.setdefault(behaviour, {})
                for _, name in modifiers:
                    rows.setdefault(name, {"object": plain(name)})
        text = io.StringIO()
        lines = csv.writer(text, lineterminator="\n")
        lines.writerow(HEADER)
        for name, guess in rows.items():
            if name and not self._row(name):
                lines.writerow(map(guarded, [name, *(guess.get(each, "") for each in HEADER[1:])]))
        return text.getvalue().rstrip()

    def _modifiers(self, names: Names) -> list[str]:
        return [name for holder, name in names.modifiers if not self._is_ignored(holder)]

    def _is_ignored(self, name: str) -> bool:
        return "ignore" in (self._row(name) or {})

    def _row(self, name: str) -> Cells | None:
        if len(found := self._find(name) if name else []) != 1:
            return None
        self.unused.discard(found[0])
        return self._rows[found[0]]


def exact_text(subject: str, predicate: str, object_: str) -> str:
    """An annotation of this form is read back word for word, with no row in behaviours.csv."""
    return " | ".join(filter(None, (subject, predicate, object_)))


def numbered_name(name: str, number: int) -> str:
    """A name of this form is read back as a class and an id."""
    return f"{name} #{number}" if name else ""


def _numbered(name: str) -> tuple[str, str]:
    match = re.fullmatch(r"(.+?) ?#(\d+)", name)
    return (plain(match[1]), match[2]) if match else (plain(name), "")


def _one(role: str, name: str, individual: str) -> Cells:
    """An individual's name is its id, unless it merely repeats the class."""
    kind, number = _numbered(name)
    return {role: kind, f"{role}_id": number or ("" if plain(individual) == kind else individual)}


def _spoken(behaviour: str, subject: str, has_object: bool) -> Cells:
    """The result has the words that a behaviour's name says. `subject` is empty if unknown."""
    if len(parts := [part.strip() for part in behaviour.split("|")]) in (2, 3) and all(parts):
        return dict(zip(WORDS, [*parts, STATED], strict=False))
    whole, rest = _split(behaviour), _split(f"{ANYONE} {behaviour}")
    # A mouse's "wall rearing" is not about the wall.
    if whole and (not subject or whole["subject"] in (ANYONE, _numbered(subject)[0])):
        return whole | ({"subject": subject} if "#" in subject else {})
    if rest.pop("subject", None) == ANYONE and ("object" in rest or not has_object):
        return rest
    if has_object:
        return {"predicate": behaviour}
    raise UnclearError(f"the name '{behaviour}' does not say its triplet.")


def _split(text: str) -> Cells:
    with suppress(BoxlessError):
        return {role: word for role, word in split_question(text)._asdict().items() if word}
    return {}


def _read_rows(path: Path, check: bool) -> dict[str, Cells]:
    sheet = read_sheet(path, ("name", *WORDS))
    if check:
        check_columns(sheet, (*HEADER, *IDS), ())
    rows = SheetRows(sheet, (*HEADER, *IDS))
    names = rows.table["name"].map(unguarded)
    rows.require((names != "").to_frame())
    said = rows.table[[]].assign(
        **{name: rows.parsed(rows.filled(name), partial(one_name, name)) for name in WORDS},
        **{name: rows.filled(name) for name in IDS},
        ignore=rows.parsed(rows.filled("ignore"), lambda text: parse_yes("ignore", text) or None),
    )
    rows.refuse(
        names.duplicated() & ~said.assign(name=names).duplicated(),
        lambda row: f"'{row['name']}' has another meaning further up.",
    )
    rows.raise_faults()
    return {names[number]: said.loc[number].dropna().to_dict() for number in rows.table.index}
