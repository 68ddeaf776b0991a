"""The events of many clips in one table, and how much of each triplet each clip has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from typing import Any, NamedTuple

import pandas as pd

from boxless.scene_graphs.prediction.events import Event
from boxless.scene_graphs.prediction.sources import Source
from boxless.vocabulary import Vocabulary, Words, sentence

Span = tuple[float, float]  # the start and the end, in seconds
FIGURES = ["count", "total_seconds", "share", "mean_seconds", "first_onset", "video_seconds"]


class Clip(NamedTuple):
    source: Source
    duration: float = 0  # seconds
    events: Sequence[Event] = ()
    is_draft: bool = False
    fault: str = ""  # why it has no results

    def bouts(self) -> dict[Words, list[Span]]:
        """A bout is a triplet's unbroken time: its events that overlap or touch, in any tracks."""
        bouts: dict[Words, list[Span]] = defaultdict(list)
        for event in sorted(self.events, key=lambda event: event.start):
            own = bouts[_words_of(event)]
            if own and event.start <= own[-1][1]:
                own[-1] = own[-1][0], max(own[-1][1], event.end)
            else:
                own.append((event.start, event.end))
        return dict(bouts)


def counted_triplets(clips: Sequence[Clip], vocabulary: Vocabulary) -> dict[Words, str]:
    """Give the text of each triplet that the model's labels name, or that some clip has."""
    texts, phrases = {}, vocabulary.wordings
    for subject, predicate, object_ in vocabulary.triplets:
        words = [subject, phrases[predicate].text, object_]
        words = words[::-1] if phrases[predicate].reversed else words
        texts[subject, predicate, object_] = sentence(*words)
    texts |= {_words_of(event): event.text for clip in clips for event in clip.events}
    return dict(sorted(texts.items()))


def all_events(clips: Sequence[Clip]) -> pd.DataFrame:
    """A clip that failed has one row, with only its name and its fault."""
    columns = ["video", *(field.name for field in fields(Event)), "fault"]
    rows: list[dict[str, Any]] = []
    for clip in clips:
        named = dict.fromkeys(columns, "") | {"video": clip.source.name, "fault": clip.fault}
        rows += [named] if clip.fault else [named | asdict(event) for event in clip.events]
    return pd.DataFrame(rows, columns=columns)


def totals(clips: Sequence[Clip], triplets: dict[Words, str]) -> pd.DataFrame:
    """Each clip has a row for each triplet. The figures of one that failed are empty, not zero."""
    is_draft = any(clip.is_draft for clip in clips)
    rows = (
        {"video": clip.source.name, **row, "draft": is_draft, "fault": clip.fault}
        for clip in clips
        # With no triplet at all, a clip still gets a row.
        for row in _rows(clip, triplets or {("", "", ""): ""})
    )
    columns = ["video", "subject", "predicate", "object", *FIGURES, "text", "draft", "fault"]
    return pd.DataFrame(rows, columns=columns).astype({"count": "Int64"})


def figures(bouts: Sequence[Span], duration: float) -> dict[str, float]:
    """Give the FIGURES of one triplet in one clip. Without a bout there is no mean and no onset."""
    seconds = sum((end - start for start, end in bouts), 0.0)
    # A rounded end may overrun.
    always = {"count": len(bouts), "total_seconds": seconds, "share": min(seconds / duration, 1)}
    if_any = {"mean_seconds": seconds / len(bouts), "first_onset": bouts[0][0]} if bouts else {}
    return always | if_any | {"video_seconds": duration}


def _rows(clip: Clip, triplets: dict[Words, str]) -> Iterator[dict[str, Any]]:
    bouts = clip.bouts()
    for words, text in triplets.items():
        named = dict(zip(["subject", "predicate", "object"], words, strict=True), text=text)
        yield named if clip.fault else named | figures(bouts.get(words, ()), clip.duration)


def _words_of(event: Event) -> Words:
    return event.subject, event.predicate, event.object
