"""Other videos show where a predicate's object lies: a seat is below, and a held thing small."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from boxless.core.boxes import Floats, object_boxes, subject_boxes
from boxless.tables import LABEL_KEY, is_alone

# Places within these are alike: the log of the ratio of areas, and the offsets down and across.
BANDWIDTHS = 0.9, 0.25, 0.3
EXAMPLES_A_VIDEO = 2  # of a predicate, since a video's frames mostly repeat each other
MOST_EXAMPLES = 256  # of a predicate, and of candidates at large
RAREST = 0.002  # the least density of candidates, which bounds what a rare place can gain
ROWS_AT_ONCE = 10_000


def placement_log_ratios(evidence: pd.DataFrame) -> Floats:
    """Say how much likelier each candidate's place is for its predicates than for any candidate.

    The examples are other videos' best candidates, each weighed by its reliability. The result
    [N] is a logarithm, which is 0 where there is no example.
    """
    rows = evidence[[*LABEL_KEY, "predicates", "score"]].assign(row=np.arange(len(evidence)))
    rows = rows[~is_alone(evidence)]
    if rows.empty:
        return np.zeros(len(evidence))
    places, videos = _places(evidence), pd.factorize(evidence["video"])[0]
    at_large = places[_sample(rows)["row"]]
    usual = np.concatenate([_likeness(part, at_large).mean(1) for part in _in_parts(places)])
    totals = np.zeros(len(evidence))
    for _, own in rows.explode("predicates").groupby("predicates"):
        best = own.sort_values("score", ascending=False, kind="stable").drop_duplicates(LABEL_KEY)
        examples = _sample(best.groupby("video").head(EXAMPLES_A_VIDEO))
        for part in _in_parts(own["row"].to_numpy()):
            weights = examples["score"].to_numpy() * (videos[part, None] != videos[examples["row"]])
            density = (weights * _likeness(places[part], places[examples["row"]])).sum(1)
            # One more example lies anywhere, so that a few real ones rule nothing out.
            totals[part] += np.log((density / (usual[part] + RAREST) + 1) / (weights.sum(1) + 1))
    return totals / np.array([len(names) for names in evidence["predicates"]]).clip(min=1)


def _places(pairs: pd.DataFrame) -> Floats:
    """Give each object's size and offset from its subject [N, 3], in BANDWIDTHS."""
    corners = np.stack([subject_boxes(pairs), object_boxes(pairs)]).reshape(2, -1, 2, 2)
    subject_area, object_area = np.ptp(corners, axis=2).clip(min=1).prod(2)
    across, down = np.diff(corners.mean(2), axis=0)[0].T / np.sqrt(subject_area)
    return np.column_stack([np.log(object_area / subject_area), down, abs(across)]) / BANDWIDTHS


def _likeness(places: Floats, others: Floats) -> Floats:
    return np.exp(-cdist(places, others, "sqeuclidean") / 2)


def _in_parts(rows: NDArray[Any]) -> list[NDArray[Any]]:
    return np.split(rows, range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE))


def _sample(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sample(min(len(rows), MOST_EXAMPLES), random_state=0)
