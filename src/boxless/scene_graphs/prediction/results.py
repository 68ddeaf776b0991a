"""The three files of one input, written side by side. docs/predict.md describes them."""

import json
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from tqdm import tqdm

from boxless.core.boxes import BOXES, CORNERS
from boxless.data.media.decoding import probe_video
from boxless.data.media.names import is_picture
from boxless.scene_graphs.prediction.graphs import Entity, SceneGraph, Triplet
from boxless.scene_graphs.prediction.overlay_files import write_overlay
from boxless.scene_graphs.prediction.predictor import Predictor
from boxless.scene_graphs.prediction.sources import HEADER_END, Source, printable
from boxless.storage.atomic import atomic_path, cleaning_partials
from boxless.storage.parquet import Table

FORMAT_VERSION = 1

_MOMENT = {"video": pa.string(), "frame": pa.int32(), "time": pa.float64()}

# `boxless score` reads these columns too.
SCENE_GRAPHS = Table(
    "scene_graphs",
    {
        **_MOMENT,
        **dict.fromkeys(["subject", "predicate", "object"], pa.string()),
        **dict.fromkeys(["score", "probability", "affinity"], pa.float32()),
        **dict.fromkeys(["subject_id", "object_id"], pa.int32()),
        **dict.fromkeys(BOXES, pa.float32()),
    },
)

# In its place, from a detector alone.
ENTITIES = Table(
    "entities",
    {
        **_MOMENT,
        "id": pa.int32(),
        "name": pa.string(),
        **dict.fromkeys(["confidence", *CORNERS], pa.float32()),
    },
)


class Tally(NamedTuple):
    frames: int  # that were sampled
    related: int  # of those, the ones with a triplet, or from a detector alone with a box


def write_results(
    predictor: Predictor, source: Source, *, interval: float, top: int | None, overlay: bool
) -> Tally:
    name = printable(source.file.name)
    graphs = predictor.predict(source.file, interval)
    expected = _sample_count(source.file, interval)
    header = {"format_version": FORMAT_VERSION, "source": source.origin, "interval": interval}
    related: list[bool] = []
    table = SCENE_GRAPHS if predictor.vocabulary.predicates else ENTITIES
    with ExitStack() as stack:
        stack.enter_context(cleaning_partials(source.results))
        # The JSON file is put in place first, since it marks the other two as ours.
        overlay_file = stack.enter_context(atomic_path(source.overlay)) if overlay else None
        table_file = stack.enter_context(atomic_path(source.result(".parquet")))
        add_to_table = stack.enter_context(table.growing(table_file))
        add_to_json = stack.enter_context(_growing_json(source.result(".json"), header))

        def stored() -> Iterator[SceneGraph]:
            for graph in tqdm(graphs, name, expected, leave=False, unit="frame", disable=None):
                moment = {"video": name, "frame": graph.frame, "time": graph.time}
                found = graph.entities if table is ENTITIES else graph.triplets
                add_to_table(table.from_rows(moment | _row(each) for each in found))
                add_to_json(graph)
                related.append(bool(found))
                yield graph

        if overlay_file:
            write_overlay(source.file, stored(), predictor.vocabulary, top, overlay_file)
        else:
            deque(stored(), maxlen=0)
    return Tally(len(related), sum(related))


def _sample_count(file: Path, interval: float) -> int:
    if is_picture(file):
        return 1
    info = probe_video(file)
    return 1 + int((info.frame_count - 1) / max(interval * info.rate, 1))


@contextmanager
def _growing_json(path: Path, header: dict[str, Any]) -> Iterator[Callable[[SceneGraph], None]]:
    """One document, with a line for each frame."""
    with atomic_path(path) as file, file.open("w", encoding="utf-8", newline="\n") as text:
        text.write(json.dumps(header).removesuffix("}") + HEADER_END)
        separators = chain([""], repeat(",\n"))

        def add(graph: SceneGraph) -> None:
            triplets = [
                vars(triplet) | {"subject": triplet.subject.id, "object": triplet.object.id}
                for triplet in graph.triplets
            ]
            entities = [vars(entity) for entity in graph.entities]
            frame = vars(graph) | {"entities": entities, "triplets": triplets}
            text.write(next(separators) + json.dumps(frame))

        yield add
        text.write("\n]}\n")


def _row(found: Triplet | Entity) -> dict[str, Any]:
    if isinstance(found, Entity):
        return vars(found) | dict(zip(CORNERS, found.box, strict=True))
    subject, object_ = found.subject, found.object
    return {
        **vars(found),
        "subject": subject.name,
        "object": object_.name,
        "subject_id": subject.id,
        "object_id": object_.id,
        **dict(zip(BOXES, subject.box + object_.box, strict=True)),
    }
