"""Each test video's true spans and found events are laid out on one axis of time."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from boxless.tables import TRIPLET_KEY
from boxless.vocabulary import sentence

MOST_VIDEOS = 50
MOST_BARS = 3000


class Timeline(NamedTuple):
    video: str
    seconds: float
    triplets: dict[str, pd.DataFrame]  # by their words: `experiment`, `start`, `end`, `matched`


def timelines(
    frames: pd.DataFrame, spans: pd.DataFrame, events: Mapping[str, pd.DataFrame]
) -> tuple[list[Timeline], bool]:
    """Lay out the first videos of the `timed_frames`, and say whether that is everything.

    The `events` are each experiment's FOUND_EVENTS. A true span has an empty `experiment`.
    """
    found = [own.assign(experiment=name) for name, own in events.items()]
    bars = pd.concat([spans.assign(experiment="", matched=False), *found], ignore_index=True)
    durations = frames.groupby("video")["duration"].first()
    shown: list[Timeline] = []
    room = MOST_BARS
    for video, of_video in bars.groupby("video"):
        if room <= 0 or len(shown) == MOST_VIDEOS:
            return shown, False
        seconds = max(durations[str(video)], of_video["end"].max())  # a rounded end may overrun
        shown.append(Timeline(str(video), seconds, {}))
        # The true spans come first, and so do their triplets.
        for words, own in of_video.groupby(TRIPLET_KEY, sort=False):
            if room <= 0:
                return shown, False
            shown[-1].triplets[sentence(*map(str, words))] = own.sort_values("start")
            room -= len(own)
    return shown, True
