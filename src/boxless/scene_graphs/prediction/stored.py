"""The events that `boxless predict` would find are found here from stored predictions."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from boxless.core.progress import tracked
from boxless.detection.frame_proposals import TabulatedFrames
from boxless.detection.shard import read_proposals
from boxless.scene_graphs.prediction.drafts import DraftFinder, finder_of
from boxless.scene_graphs.prediction.events import Event, EventFinder
from boxless.scene_graphs.prediction.graphs import RankedTriplets, graph_of
from boxless.scene_graphs.prediction.tracks import Tracker
from boxless.scene_graphs.words.model import WordsModel
from boxless.storage.named_rows import name_of
from boxless.storage.shards import in_shard
from boxless.tables import FOUND_EVENTS
from boxless.vocabulary import Vocabulary


def stored_events(
    predictions: pd.DataFrame,
    frames: pd.DataFrame,
    shards: Iterable[Path],
    vocabulary: Vocabulary,
    words: WordsModel | None = None,
) -> pd.DataFrame:
    """Find the FOUND_EVENTS, not yet matched, on FRAMES that have a `time` and a `shot`.

    The `shards` are those of the proposal cache that the PREDICTIONS were made from, and
    `words` are their model's, if it has any.
    """
    rows, pairs_of = [], predictions.groupby("video").indices
    videos = {str(name): own for name, own in frames.groupby("video") if name in pairs_of}
    floors = words.floors if words else None
    for shard in shards if videos else ():
        proposals = read_proposals(shard)
        for video in tracked([v for v in videos if in_shard(v, shard.name)], "events", "video"):
            ranked = RankedTriplets(predictions.iloc[pairs_of[video]], vocabulary, floors)
            for event in _events(videos[video], proposals, ranked, finder_of(words)):
                classes = {"subject_class": event.subject, "object_class": event.object}
                rows.append(asdict(event) | classes | {"video": video})
    return FOUND_EVENTS.from_rows(rows).sort_values("video", kind="stable", ignore_index=True)


def _events(
    frames: pd.DataFrame,
    proposals: TabulatedFrames,
    ranked: RankedTriplets,
    finder: EventFinder | DraftFinder,
) -> list[Event]:
    """Find the events of one video's frames."""
    found = [proposals[name] for name in map(name_of, frames["video"], frames["frame"])]
    # The tracker needs the picture's size, which the cache holds only for frames with pairs.
    width, height = max((each.width, each.height) for each in found)
    tracker = Tracker()
    for each, time, shot in zip(found, frames["time"], frames["shot"], strict=True):
        finder.add(graph_of(each._replace(width=width, height=height), time, shot, tracker, ranked))
    return finder.finish(frames["duration"].iloc[0])
