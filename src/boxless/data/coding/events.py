"""A coding tool's events, still under the names that the coder gave them."""

from collections.abc import Mapping
from typing import NamedTuple


class Names(NamedTuple):
    """These say what happens in an event. Any may be empty."""

    actor: str  # BORIS's subject, or the participant of ELAN's tier
    tier: str
    behaviour: str  # in ELAN, the annotation's text
    modifiers: tuple[tuple[str, str], ...]  # each after the column or tier that holds it


class CodedEvent(NamedTuple):
    place: str  # where the user finds it: "labels/day1.tsv, row 7"
    video: str
    start: float  # seconds from the video's start; NaN if it is not aligned
    end: float
    names: Names
    cells: Mapping[str, str] = {}  # for other columns of labels.csv


class Coding(NamedTuple):
    """A coding is one observation of BORIS, or one file of ELAN."""

    videos: list[str]  # all that it plays, with or without events
    events: list[CodedEvent]
