"""A video's page whose events are given by hand, with no model."""

from unittest.mock import patch

import numpy as np
from video_files import write_video

from boxless.reports.page import video
from boxless.scene_graphs.prediction.events import Event
from boxless.scene_graphs.prediction.graphs import Entity, SceneGraph, Triplet
from boxless.scene_graphs.prediction.highlights import Highlighter
from boxless.scene_graphs.prediction.results import Outcome
from boxless.scene_graphs.prediction.sources import Source
from boxless.vocabulary import NO_OBJECT, Vocabulary

WIDTH, HEIGHT = 160, 90
HOLDING, SITTING = ("person", "holding", "cup"), ("person", "sitting_on", "chair")
FALLING = ("person", "falling", NO_OBJECT)


def event(words, start, end, track=2, score=0.5, **others):
    """The subject has track 1, and `track` is the object's."""
    subject, predicate, object_ = words
    track = 1 if object_ == NO_OBJECT else track
    return Event(subject, 1, predicate, object_, track, start, end, score, "", **others)


def box_of(track):
    return (16 * (track % 9), 9 * (track % 5), 16 * (track % 9) + 16, 9 * (track % 5) + 45)


def graph_at(time, events):
    entities, triplets = {}, []
    for each in sorted((e for e in events if e.start <= time < e.end), key=lambda e: -e.score):
        subject, object_ = (
            entities.setdefault((name, track), Entity(len(entities), name, 1, box_of(track), track))
            for name, track in [(each.subject, 1), (each.object, each.object_track)]
        )
        triplets.append(Triplet(subject, each.predicate, object_, each.score, 1, 1, ""))
    return SceneGraph(1, time, WIDTH, HEIGHT, tuple(entities.values()), tuple(triplets))


def write_page(file, out, events, seconds=20, rate=10, asked=(), name=None):
    """The page plays `file`, which is drawn if it is missing. With `asked`, it shows a draft."""
    if not file.exists():
        write_video(file, [np.full((HEIGHT, WIDTH, 3), 128, np.uint8)] * seconds * rate, rate=rate)
    within = name or file.relative_to(file.parent)
    source = Source(file, out / within.with_suffix(""), within)
    words = {(each.subject, each.predicate, each.object) for each in events}
    shown = Highlighter(Vocabulary.of_triplets(asked or words))
    graphs = [shown(graph_at(step / 2, events), None).graph for step in range(2 * seconds)]
    outcome = Outcome(len(graphs), 0, seconds, 0.3, events, shown, is_draft=bool(asked))
    with patch.object(video, "read_graphs", return_value=graphs):
        video.write_video_page(source, outcome, file, out)
    return source.page
