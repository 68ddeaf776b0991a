"""Graphs and events as tables, for the files of `boxless predict` and for a notebook."""

from collections.abc import Iterable
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from boxless.core.boxes import BOXES, CORNERS, ROLES
from boxless.scene_graphs.prediction.events import Event
from boxless.scene_graphs.prediction.graphs import Entity, SceneGraph, Triplet, origin_of
from boxless.storage.parquet import Table
from boxless.vocabulary import Vocabulary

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
        **dict.fromkeys(["subject_track", "object_track"], pa.int32()),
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
        "track": pa.int32(),
    },
)


def graph_table(graphs: SceneGraph | Iterable[SceneGraph]) -> pd.DataFrame:
    """It has the columns of NAME.parquet: a row for each triplet, or for each box of a detector."""
    table, parts = SCENE_GRAPHS, []
    for graph in [graphs] if isinstance(graphs, SceneGraph) else graphs:
        origin = origin_of(graph)
        table = table_of(origin.vocabulary)
        parts.append(graph_rows(graph, origin.video, table))
    return table.concat(parts)


def event_table(events: Iterable[Event], video: str | Path) -> pd.DataFrame:
    """It has the columns of NAME.events.csv: a row for each of the events of this `video`."""
    columns = [field.name for field in fields(Event)]
    return pd.DataFrame(map(asdict, events), columns=columns).assign(video=Path(video).as_posix())


def table_of(vocabulary: Vocabulary) -> Table:
    return SCENE_GRAPHS if vocabulary.predicates else ENTITIES


def graph_rows(graph: SceneGraph, video: str, table: Table) -> pd.DataFrame:
    moment = {"video": video, "frame": graph.frame, "time": graph.time}
    found = graph.entities if table is ENTITIES else graph.triplets
    return table.from_rows(moment | _row(each) for each in found)


def _row(found: Triplet | Entity) -> dict[str, Any]:
    if isinstance(found, Entity):
        return vars(found) | dict(zip(CORNERS, found.box, strict=True))
    row = vars(found) | dict(zip(BOXES, found.subject.box + found.object.box, strict=True))
    for role, end in zip(ROLES, (found.subject, found.object), strict=True):
        row |= {role: end.name, f"{role}_id": end.id, f"{role}_track": end.track}
    return row
