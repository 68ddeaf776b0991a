"""The files of one input, written side by side. docs/prediction-files.md describes them."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import fields, replace
from itertools import chain, islice, repeat, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from boxless.core.boxes import ROLES
from boxless.core.progress import tracked
from boxless.data.media.decoding import probe_video
from boxless.data.media.names import is_picture
from boxless.scene_graphs.prediction.drafts import DraftFinder
from boxless.scene_graphs.prediction.events import Event
from boxless.scene_graphs.prediction.graphs import Entity, SceneGraph, Triplet
from boxless.scene_graphs.prediction.highlights import Highlighter, Highlights
from boxless.scene_graphs.prediction.overlay import picture_overlay, write_video_overlay
from boxless.scene_graphs.prediction.predictor import Predictor
from boxless.scene_graphs.prediction.rows import event_table, graph_rows, table_of
from boxless.scene_graphs.prediction.sources import HEADER_END, Source, printable
from boxless.storage.atomic import atomic_path, cleaning_partials
from boxless.storage.csv_files import write_csv
from boxless.storage.digests import digest_of
from boxless.vocabulary import NO_OBJECT

FORMAT_VERSION = 1


class Outcome(NamedTuple):
    frames: int  # that were sampled
    related: int  # of those, the ones with a triplet, or from a detector alone with a box
    duration: float  # seconds; 0 for a picture
    threshold: float  # the lowest, if predicates have their own
    events: list[Event]
    highlighter: Highlighter  # with each track's colour
    is_reused: bool = False  # its graphs came from the earlier results, so nothing was detected
    was_finished: bool = False  # all its results were there already, so nothing was written
    is_draft: bool = False  # its events are the best moments, whether or not anything happened


class Options(NamedTuple):
    """These options of `boxless predict` bear on the results of each input."""

    interval: float
    threshold: float | None
    top: int | None
    overlay: bool
    plugins: Mapping[str, str] | None = None  # the digest of the code of each that the model uses


def write_results(predictor: Predictor, source: Source, options: Options) -> Outcome:
    """Write all the results of one input, except its page.

    The graphs of an earlier NAME.json are reused if all that they depend on is the same.
    """
    interval, threshold, top, overlay, plugins = options
    name, document = printable(source.file.name), source.result(".json")
    key = digest_of(predictor.key(source.file, interval), plugins)
    is_reused = _holds_graphs_of(document, key)
    graphs = read_graphs(document) if is_reused else predictor.predict(source.file, interval)
    finder = predictor.finder(threshold)
    threshold, is_draft = finder.lowest_threshold, isinstance(finder, DraftFinder)
    highlighter = Highlighter(predictor.vocabulary, threshold)
    info = None if is_picture(source.file) else probe_video(source.file)
    expected = 1 + int((info.frame_count - 1) / max(interval * info.rate, 1)) if info else 1
    header = {"format_version": FORMAT_VERSION, "source": source.origin, "interval": interval}
    header |= {"threshold": threshold} if info else {}
    related: Counter[bool] = Counter()
    table = table_of(predictor.vocabulary)
    with ExitStack() as stack:
        stack.enter_context(cleaning_partials(source.results))
        # The JSON file is put in place first, since it marks the others as ours.
        overlay_file = stack.enter_context(atomic_path(source.overlay)) if overlay else None
        table_file = stack.enter_context(atomic_path(source.result(".parquet")))
        add_to_table = stack.enter_context(table.growing(table_file))
        add_to_json = stack.enter_context(_growing_json(document, header, key))

        def stored() -> Iterator[Highlights]:
            for graph in tracked(graphs, name, "frame", expected):
                add_to_table(rows := graph_rows(graph, name, table))
                add_to_json(graph)
                finder.add(graph)
                related[not rows.empty] += 1
                yield highlighter(graph, top)

        if not overlay_file:
            for _ in stored():
                pass
        elif info:
            write_video_overlay(source.file, stored(), overlay_file)
        else:
            [shown] = stored()
            picture_overlay(source.file, highlighter.of_picture(shown)).save(overlay_file, "PNG")
    duration, events = (info.duration, finder.finish(info.duration)) if info else (0, [])
    if info:
        with cleaning_partials([source.events]):
            write_csv(event_table(events, source.name), source.events)
    counts = related.total(), related[True]
    return Outcome(*counts, duration, threshold, events, highlighter, is_reused, is_draft=is_draft)


def read_graphs(path: Path) -> Iterator[SceneGraph]:
    """Read the graphs of a NAME.json, a line at a time."""
    with path.open(encoding="utf-8") as lines:
        for line in takewhile(lambda line: line.startswith("{"), islice(lines, 1, None)):
            frame = json.loads(line.rstrip(",\n"))
            entities = [Entity(**each | {"box": tuple(each["box"])}) for each in frame["entities"]]
            triplets = [_triplet(each, entities) for each in frame["triplets"]]
            yield SceneGraph(**frame | {"entities": tuple(entities), "triplets": tuple(triplets)})


def _triplet(stored: dict[str, Any], entities: list[Entity]) -> Triplet:
    subject, object_ = (entities[stored[role]] for role in ROLES)
    if object_ is subject:
        object_ = replace(subject, name=NO_OBJECT)
    return Triplet(**stored | {"subject": subject, "object": object_})


def _holds_graphs_of(path: Path, key: str) -> bool:
    """Say whether a NAME.json was made under this key, and still has every frame as written."""
    checksum = hashlib.sha256(key.encode())
    with suppress(OSError), path.open("rb") as lines:
        for line in islice(lines, 1, None):
            if not line.startswith(b"{"):
                return line == _ending(checksum.hexdigest()).encode()
            checksum.update(line.rstrip(b",\n"))
    return False


def _ending(checksum: str) -> str:
    return f'], "checksum": "{checksum}"}}\n'


@contextmanager
def _growing_json(
    path: Path, header: dict[str, Any], key: str
) -> Iterator[Callable[[SceneGraph], None]]:
    """The given function adds a frame to the document, on a line of its own."""
    with atomic_path(path) as file, file.open("w", encoding="utf-8", newline="\n") as text:
        text.write(json.dumps(header).removesuffix("}") + HEADER_END)
        separators = chain([""], repeat(",\n"))
        checksum = hashlib.sha256(key.encode())

        def add(graph: SceneGraph) -> None:
            triplets = [
                vars(triplet) | {"subject": triplet.subject.id, "object": triplet.object.id}
                for triplet in graph.triplets
            ]
            entities = [vars(entity) for entity in graph.entities]
            frame = {field.name: getattr(graph, field.name) for field in fields(graph)}
            line = json.dumps(frame | {"entities": entities, "triplets": triplets})
            checksum.update(line.encode())
            text.write(next(separators) + line)

        yield add
        text.write("\n" + _ending(checksum.hexdigest()))
