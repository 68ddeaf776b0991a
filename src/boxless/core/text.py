"""This module reads and compares text as users save and type it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from bs4.dammit import UnicodeDammit

# Soft hyphens, spaces of no width, marks of direction and selectors of a letter's variant.
INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]"
)

Finder = Callable[[str], list[str]]  # the names that a typed one may mean


def read_text(path: Path) -> str:
    """A byte-order mark decides the encoding. Without one it is UTF-8, or else Windows-1252."""
    if not (saved := path.read_bytes()):
        return ""  # the decoder would log that some characters were replaced
    decoded = UnicodeDammit(saved, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or ""


def visible(text: str) -> str:
    return INVISIBLE.sub("", text).strip()


def plain(text: str) -> str:
    """The result has lower case, single spaces, one form of each letter and no closing stop."""
    return " ".join(unicodedata.normalize("NFKC", visible(text)).lower().split()).rstrip(". ")


def letters(text: str) -> str:
    """Case and separators go, since Action Genome has both `sitting_on` and `sittingon`."""
    return re.sub(r"[\W_]+", "", plain(text).casefold())


def finder(names: Iterable[str], *keys: Callable[[str], str]) -> Finder:
    """It finds a name as typed, or else those that fit under the first of `keys` where any does."""
    indexes = [(key, defaultdict[str, list[str]](list)) for key in (str, *keys)]
    for name in names:
        for key, index in indexes:
            index[key(name)].append(name)
    return lambda typed: next(filter(None, (index.get(key(typed)) for key, index in indexes)), [])


def word_finder(words: Iterable[str]) -> Finder:
    """It finds a class or predicate, forgiving case, then the kind of separator, then its lack."""
    return finder(words, plain, lambda word: plain(re.sub("[_-]", " ", word)), letters)
