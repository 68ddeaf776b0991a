"""This module has the one exception that users are meant to read, and helps to word it."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

LISTED = 50  # of one kind: a folder that is wholly absent would fill the screen


class BoxlessError(Exception):
    """The user can mend this fault. It is shown as one message, with no traceback."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The sentence offers the nearest of `choices`, or all of them if none is near."""
    options = sorted(choices)
    if near := get_close_matches(word.lower(), options, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"Choose from: {', '.join(options)}."


def some_of(names: Iterable[str], most: int = 5) -> str:
    """The result has the first few `names`, and says how many more there are."""
    listed = list(names)
    more = len(listed) - most
    return ", ".join(listed[:most]) + (f" and {more:,} more" if more > 0 else "")


def listing(heading: str, items: Sequence[str]) -> str:
    more = [f"and {len(items) - LISTED:,} more"] if len(items) > LISTED else []
    return "\n  ".join([f"{heading} ({len(items):,}):", *items[:LISTED], *more])


def require(name: str, choices: Collection[str], what: str) -> None:
    if name not in choices:
        raise BoxlessError(f"Unknown {what}: '{name}'. {suggestion(name, choices)}")
