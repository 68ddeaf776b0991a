"""The page of one video: its player, its events, the moment's scene graph, and the user's marks."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from boxless.core.boxes import Floats
from boxless.data.media.decoding import probe_video
from boxless.data.sheets.no_object import OPEN_ENDS, STATED
from boxless.reports.page.writing import template
from boxless.scene_graphs.prediction.events import Event
from boxless.scene_graphs.prediction.graphs import Entity, SceneGraph
from boxless.scene_graphs.prediction.highlights import GRAPH_PAIRS, SURE, best_pairs, dullness
from boxless.scene_graphs.prediction.overlay import Canvas
from boxless.scene_graphs.prediction.results import Outcome, read_graphs
from boxless.scene_graphs.prediction.sources import Source, printable
from boxless.storage.atomic import atomic_path, cleaning_partials
from boxless.storage.digests import digest_of

MOST_PREDICATES = 3  # on one edge


def write_video_page(source: Source, outcome: Outcome, played: Path, out: Path) -> None:
    """Write the page of `source`, a frame at a time. It links to the video `played`.

    The pages within `out` pool their marks in one labels.csv.
    """
    page, shown = source.page, outcome.highlighter
    vocabulary = shown.vocabulary
    phrases, dull = vocabulary.wordings, dullness(vocabulary)
    places = {name: place for place, name in enumerate(phrases)}
    link = os.path.relpath(played.resolve(), page.parent.resolve())
    events = sorted(outcome.events, key=lambda event: dull[event.predicate])
    tracks = {track for event in events for track in (event.subject_track, event.object_track)}
    extent = _extent(source, played)
    questions = vocabulary.triplets if outcome.is_draft else ()
    content = {
        "name": printable(source.file.name),
        "played": printable(link),
        "link": quote(os.fsencode(link)),
        "threshold": outcome.threshold,
        "words": {
            "subject": vocabulary.subject_classes,
            "predicate": [phrase.text for phrase in phrases.values()],
            "object": vocabulary.object_classes,
        },
        "data": {
            "clip": _clip(source, out),
            "duration": outcome.duration,
            "colours": shown.colours,
            "phrases": [phrase.model_dump() for phrase in phrases.values()],
            "events": [_event(event, places) for event in events],
            "reader": {"openEnds": sorted(OPEN_ENDS), "noObject": STATED},
            "isDraft": outcome.is_draft,
            "questions": [[who, phrases[verb].text, what] for who, verb, what in questions],
        },
        "moments": (
            _moment(graph, places, dull, shown.faint) | {"boxes": _boxes(graph, tracks, extent)}
            for graph in read_graphs(source.result(".json"))
        ),
    }
    with cleaning_partials([page]), atomic_path(page) as file:
        template("video.html").stream(content).dump(str(file), "utf-8")


def _clip(source: Source, out: Path) -> dict[str, str]:
    """Digests tell folders apart, since a page that is sent to others must hold no path."""
    root = source.file.absolute().parents[source.name.count("/")].resolve()
    return {
        "id": digest_of(source.origin),
        "results": digest_of(str(out.resolve())),
        "video": source.name,
        "root": digest_of(str(root)),
        "folder": printable(root.name),
    }


def _event(event: Event, places: Mapping[str, int]) -> list[Any]:
    subject, object_ = (event.subject_track, event.subject), (event.object_track, event.object)
    figures = event.start, event.end, event.score, event.rank
    return [subject, places[event.predicate], object_, *figures]


def _extent(source: Source, played: Path) -> Floats:
    """Give the share [2] of the played video's width and height that is picture, not padding."""
    if played == source.file:
        return np.ones(2)
    canvas = Canvas.of_video(probe_video(source.file))
    return np.array(canvas.picture) / (canvas.width, canvas.height)


def _boxes(graph: SceneGraph, tracks: Collection[int], extent: Floats) -> dict[int, list[int]]:
    """Give x1, y1, x2, y2 of these tracks, in thousandths of the played video's sides."""
    scale = np.tile(1000 * extent / (graph.width, graph.height), 2)
    entities = (entity for entity in graph.entities if entity.track in tracks)
    return {each.track: (scale * each.box).round().astype(int).tolist() for each in entities}


def _moment(
    graph: SceneGraph, places: Mapping[str, int], dull: Mapping[str, int], faint: float
) -> dict[str, Any]:
    """A node is [track, name], and an edge [track, track, [[predicate's place, score], ...]]."""
    nodes: list[Entity] = []
    edges = []
    for pair in best_pairs(graph, GRAPH_PAIRS, faint):
        subject, object_ = pair[0].subject, pair[0].object
        telling = sorted(pair, key=lambda triplet: dull[triplet.predicate])[:MOST_PREDICATES]
        said = [[places[triplet.predicate], round(triplet.score, 2)] for triplet in telling]
        nodes += object_, subject  # the later name wins, where an action has no object
        edges.append([subject.track, object_.track, said])
    if not places:  # a detector alone
        nodes = [entity for entity in graph.entities[:GRAPH_PAIRS] if entity.confidence >= SURE]
    names = {entity.track: entity.name for entity in nodes}
    return {"time": graph.time, "shot": graph.shot, "nodes": list(names.items()), "edges": edges}
