"""The page of one video: its player, its events, and the scene graph of the moment."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from boxless.reports.page.writing import template
from boxless.scene_graphs.prediction.events import Event
from boxless.scene_graphs.prediction.graphs import Entity, SceneGraph
from boxless.scene_graphs.prediction.highlights import GRAPH_PAIRS, SURE, best_pairs, dullness
from boxless.scene_graphs.prediction.results import Outcome, read_graphs
from boxless.scene_graphs.prediction.sources import Source, printable
from boxless.storage.atomic import atomic_path, cleaning_partials

MOST_PREDICATES = 3  # on one edge


def write_video_page(source: Source, outcome: Outcome, played: Path) -> None:
    """Write the page of `source`, a frame at a time. It links to the video `played`."""
    page, shown = source.page, outcome.highlighter
    phrases, dull = shown.vocabulary.wordings, dullness(shown.vocabulary)
    places = {name: place for place, name in enumerate(phrases)}
    link = os.path.relpath(played.resolve(), page.parent.resolve())
    events = sorted(outcome.events, key=lambda event: dull[event.predicate])
    graphs = read_graphs(source.result(".json"))
    content = {
        "name": printable(source.file.name),
        "played": printable(link),
        "link": quote(os.fsencode(link)),
        "threshold": outcome.threshold,
        "data": {
            "duration": outcome.duration,
            "colours": shown.colours,
            "phrases": [phrase.model_dump() for phrase in phrases.values()],
            "events": [_event(event, places) for event in events],
        },
        "moments": (_moment(graph, places, dull, shown.faint) for graph in graphs),
    }
    with cleaning_partials([page]), atomic_path(page) as file:
        template("video.html").stream(content).dump(str(file), "utf-8")


def _event(event: Event, places: Mapping[str, int]) -> list[Any]:
    subject, object_ = (event.subject_track, event.subject), (event.object_track, event.object)
    return [subject, places[event.predicate], object_, event.start, event.end, event.score]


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
        nodes += subject, object_
        edges.append([subject.track, object_.track, said])
    if not places:  # a detector alone
        nodes = [entity for entity in graph.entities[:GRAPH_PAIRS] if entity.confidence >= SURE]
    names = {entity.track: entity.name for entity in nodes}
    return {"time": graph.time, "shot": graph.shot, "nodes": list(names.items()), "edges": edges}
