"""A question in words, such as "person holding cup", becomes a subject, predicate and object."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from boxless.core.errors import BoxlessError
from boxless.core.text import plain, read_text

ARTICLES = {"a", "an", "the", "his", "her", "its", "their"}
LINKING_VERBS = {"is", "are"}
PREPOSITIONS = {
    *("about", "above", "across", "against", "along", "around", "at", "behind", "below"),
    *("beneath", "beside", "between", "by", "for", "from", "in", "inside", "into", "near", "of"),
    *("on", "onto", "outside", "over", "past", "through", "to", "toward", "towards", "under"),
    *("underneath", "with"),
}
# One may fall over, or stand outside.
NEED_AN_OBJECT = PREPOSITIONS - {"over", "around", "outside", "inside", "past"}
PARTICLES = {
    "apart",
    "away",
    "back",
    "backward",
    "backwards",
    "down",
    "forward",
    "off",
    "out",
    "up",
}
LONG_PREPOSITIONS = ("in front of", "on top of", "next to", "close to")
# These end in "ing", and are things.
NOUNS = {
    "ceiling",
    "clothing",
    "duckling",
    "pudding",
    "railing",
    "sibling",
    "something",
    "starling",
}
FORMS = (
    'Write it as in "person sitting on chair" or "person falling", or part its words with commas: '
    '"person, sitting on, rocking chair" or "person, falling".'
)


class Question(NamedTuple):
    subject: str
    predicate: str
    object: str  # empty for an action of the subject alone


def read_questions(path: Path) -> list[str]:
    """Read a table with a header, or else one question a line, where # starts a comment."""
    from boxless.data.sheets.reading import NoHeaderError, read_sheet  # which imports pandas

    try:
        sheet = read_sheet(path, Question._fields[:2])
        named = (name for name in Question._fields if name in sheet.header)
        rows: Iterable[Iterable[str]] = zip(
            *(sheet.column(sheet.header.index(name)) for name in named), strict=True
        )
    except NoHeaderError:
        rows = csv.reader(re.sub("[;\t]", ",", read_text(path)).splitlines(), skipinitialspace=True)
    lines = (plain(",".join(cells)).rstrip(", ") for cells in rows)
    if not (questions := [line for line in lines if line and not line.startswith("#")]):
        raise BoxlessError(f"{path} has no question. {FORMS}")
    return questions


def split_question(text: str) -> Question:
    """Split at the commas, or else round the one word that ends in "ing", or a preposition."""
    parts = [part.replace("_", " ").split() for part in plain(text).rstrip("?").split(",")]
    parts = [[word for word in part if word not in ARTICLES | LINKING_VERBS] for part in parts]
    if len(parts) == 1:
        parts = _round_the_predicate(parts[0], text)
    subject, predicate, object_, *more = (" ".join(part) for part in (*parts, []))
    if any(more) or not (subject and predicate):
        raise BoxlessError(f'"{text}" needs a subject, a predicate and at most one object. {FORMS}')
    if not object_ and predicate.split()[-1] in NEED_AN_OBJECT:
        raise BoxlessError(f'"{text}" lacks its object: {predicate} what? {FORMS}')
    return Question(subject, predicate, object_)


def _round_the_predicate(words: list[str], text: str) -> list[list[str]]:
    links = [_link_length(words[place:]) for place in range(len(words))]
    verbs = [place for place, word in enumerate(words) if place and _is_verb(word)]
    starts = verbs or [place for place, length in enumerate(links) if place and length][:1]
    if not starts:
        raise BoxlessError(f'"{text}" has no predicate, such as holding or next to. {FORMS}')
    start = starts[0]
    end = start + bool(verbs)
    while end < len(words) and links[end]:
        end += links[end]
    if len(starts) > 1 or any(links[:start]) or any(links[end:]) or {"and", "or"} & {*words}:
        raise BoxlessError(f'"{text}" can be split in more than one way. {FORMS}')
    return [words[:start], words[start:end], words[end:]]


def _is_verb(word: str) -> bool:
    """A verb's stem has a vowel, which those of "ring" and "string" lack."""
    return word not in NOUNS and bool(re.search(r"[aeiouy].*ing$", word))


def _link_length(words: list[str]) -> int:
    """Count the words of the preposition or particle with which these start, if any."""
    for phrase in map(str.split, LONG_PREPOSITIONS):
        if words[: len(phrase)] == phrase:
            return len(phrase)
    return int(words[0] in PREPOSITIONS | PARTICLES)
