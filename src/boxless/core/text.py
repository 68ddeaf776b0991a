"""Text as users save and type it."""

import re
import unicodedata
from pathlib import Path

from bs4.dammit import UnicodeDammit

# Soft hyphens, spaces of no width, marks of direction and selectors of a letter's variant.
INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]"
)


def read_text(path: Path) -> str:
    """By its byte-order mark; without one, as UTF-8 or else Windows-1252."""
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or ""


def visible(text: str) -> str:
    return INVISIBLE.sub("", text).strip()


def plain(text: str) -> str:
    """In lower case, with single spaces, one form of each letter and no closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", visible(text)).lower().split()).rstrip(". ")


def letters(text: str) -> str:
    """Without case or separators: Action Genome spells one word `sitting_on` and `sittingon`."""
    return re.sub(r"[\W_]+", "", plain(text).casefold())
