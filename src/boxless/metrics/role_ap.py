"""Role AP is V-COCO's own measure: who does each action, and with or to what."""

from typing import Any

import numpy as np
import pandas as pd

from boxless.core.boxes import BOXES, Flags, iou, object_boxes, subject_boxes
from boxless.data.vcoco_roles import RoleTruth
from boxless.metrics.matching import MIN_IOU, require_truth
from boxless.metrics.ranking import Candidates
from boxless.vocabulary import Vocabulary

SCENARIOS = ["scenario_1", "scenario_2"]
PAIRS_AN_ACTION = 30  # with all pairs, the official evaluator's file would take gigabytes


def role_detections(predictions: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    """Each picture's best PREDICTIONS of each action give `video`, `action`, `score` and BOXES."""
    candidates, parts = Candidates.of(predictions, vocabulary), []
    for action, scores in zip(vocabulary.predicates, candidates.scores().T, strict=True):
        scored = candidates.pairs[["video", *BOXES]].assign(action=action, score=scores)
        ranked = scored.sort_values("score", ascending=False, kind="stable")
        parts.append(ranked.groupby("video").head(PAIRS_AN_ACTION))
    return pd.concat(parts, ignore_index=True)


def role_ap(detections: pd.DataFrame, truth: RoleTruth) -> pd.DataFrame:
    """Give each `action` that someone does its `people` and SCENARIOS, and a last row of means.

    `detections` are as from `role_detections`, where an empty object box is NaN. AP is in percent.
    """
    require_truth(truth.actions)
    ranked = detections.sort_values("score", ascending=False, kind="stable", ignore_index=True)
    nearest = _nearest_people(ranked, truth.people)
    ranked = ranked.join(nearest, how="inner").query("annotated")

    rows: list[tuple[Any, ...]] = []
    for action, true in truth.actions.groupby("action"):
        own, people = ranked[ranked["action"] == action], true["person"].nunique()
        claims = own[own["iou"] >= MIN_IOU].reset_index(names="detection")
        objects = claims[["detection", "person"]].reset_index().merge(true, on="person")
        found, wanted = object_boxes(claims)[objects["index"]], object_boxes(objects)
        fits = iou(found, wanted, inclusive=False) >= MIN_IOU
        is_empty, has_no_box = np.isnan(found[:, 0]), np.isnan(wanted[:, 0])
        figures = []
        for is_right in (fits | (has_no_box & is_empty), fits | has_no_box):
            takers = objects[is_right].groupby("person")["detection"].min()
            figures.append(100 * envelope_ap(own.index.isin(takers), people))
        rows.append((action, people, *figures))
    means = np.mean([row[2:] for row in rows], axis=0)
    rows.append(("mean", truth.actions["person"].nunique(), *means))
    table = pd.DataFrame(rows, columns=["action", "people", *SCENARIOS])
    return table.assign(annotations=truth.origin)


def envelope_ap(hit: Flags, truths: int) -> float:
    """Return the area under the envelope, which has the best precision from each recall on."""
    precision = hit.cumsum() / np.arange(1, len(hit) + 1)
    return float(np.maximum.accumulate(precision[::-1])[::-1][hit].sum() / truths)


def _nearest_people(detections: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    """Each detection gets the `person` that it overlaps most, with `annotated` and their `iou`.

    A tie goes to the picture's first person, even where the detection overlaps no one.
    """
    found, true = subject_boxes(detections), subject_boxes(people)
    nearest, overlap = np.full(len(found), -1), np.zeros(len(found))
    people_of = people.groupby("video").indices
    for video, rows in detections.groupby("video").indices.items():
        if video in people_of:
            overlaps = iou(found[rows, None], true[people_of[video]], inclusive=False)
            nearest[rows], overlap[rows] = people_of[video][overlaps.argmax(1)], overlaps.max(1)
    chosen = people[["person", "annotated"]].iloc[nearest].reset_index(drop=True)
    return chosen.assign(iou=overlap)[nearest >= 0]
