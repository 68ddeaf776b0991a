"""Role AP reads V-COCO's official annotations, and its official evaluator reads our detections."""

import json
import pickle
import re
from collections.abc import Iterable
from dataclasses import dataclass
from math import nan
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from boxless.core.boxes import BOXES, OBJECT_BOX, SUBJECT_BOX
from boxless.core.errors import BoxlessError, some_of
from boxless.data.formats.vcoco import PHRASES
from boxless.data.reading import parsing
from boxless.storage.atomic import atomic_path

PERSON = 1  # COCO's category
OTHER_VERBS = ("stand", "walk", "run", "smile", "point")  # which the mean leaves out


@dataclass(frozen=True)
class RoleTruth:
    """An action is a verb with a role, such as `cut instr`. Boxes are corners in pixels."""

    people: pd.DataFrame  # video, person (a number), annotated, SUBJECT_BOX
    actions: pd.DataFrame  # person, action, OBJECT_BOX (NaN where the object has no box)
    origin: str  # official or triplets

    @classmethod
    def of_triplets(cls, truth: pd.DataFrame) -> Self:
        """TRUTH has only the people who act on an object with a box. Equal boxes are one person."""
        rows = truth.assign(person=truth.groupby(["video", *SUBJECT_BOX], sort=False).ngroup())
        people = rows.drop_duplicates("person")[["video", "person", *SUBJECT_BOX]]
        actions = rows.explode("predicates").rename(columns={"predicates": "action"})
        actions = actions[["person", "action", *OBJECT_BOX]]
        return cls(people.assign(annotated=True), actions, "triplets")

    @classmethod
    def official(cls, verbs_file: Path, instances_file: Path, pictures: Iterable[str]) -> Self:
        """Read what the official verbs and COCO's instances say of the `pictures`."""
        names = {picture_id(name): name for name in pictures}
        with parsing(instances_file, "COCO's instances"):
            things = json.loads(instances_file.read_bytes())["annotations"]
            things = [thing for thing in things if thing["image_id"] in names]
            boxes = {thing["id"]: _corners(*thing["bbox"]) for thing in things}
            people = [
                (names[thing["image_id"]], thing["id"], *boxes[thing["id"]])
                for thing in things
                if thing["category_id"] == PERSON
            ]
        with parsing(verbs_file, "V-COCO's official annotations"):
            verbs = pd.concat(map(_roles, json.loads(verbs_file.read_bytes())))
        verbs = verbs[verbs["picture"].isin(list(names))]
        if unlisted := sorted(names[each] for each in names.keys() - set(verbs["picture"])):
            raise BoxlessError(
                f"{verbs_file} lacks the test pictures {some_of(unlisted)}. "
                "For a split of your own, move that file out of the dataset's root."
            )
        if unboxed := sorted({*verbs["person"], *verbs["object"]} - {0, *boxes}):
            raise BoxlessError(
                f"{instances_file} lacks the annotations {some_of(map(str, unboxed))}, which "
                f"{verbs_file} names. Make it again from COCO's annotations of 2014."
            )
        found = pd.DataFrame(people, columns=["video", "person", *SUBJECT_BOX])
        done = verbs[(verbs["label"] == 1) & verbs["action"].isin(list(PHRASES))]
        objects = pd.DataFrame.from_dict(boxes, orient="index", columns=OBJECT_BOX)
        actions = done.join(objects, on="object")[["person", "action", *OBJECT_BOX]]
        return cls(
            found.assign(annotated=found["person"].isin(verbs["person"])), actions, "official"
        )


def _roles(verb: dict[str, Any]) -> pd.DataFrame:
    """Each annotated person gets a row for each role. An `object` of 0 has no box."""
    roles = verb["role_name"]
    people = {"picture": verb["image_id"], "person": verb["ann_id"], "label": verb["label"]}
    return pd.concat(
        pd.DataFrame({**people, "action": f"{verb['action_name']} {role}", "object": objects})
        for role, objects in zip(
            roles, np.reshape(verb["role_object_id"], (len(roles), -1)), strict=True
        )
    )


def _corners(x: float, y: float, width: float, height: float) -> tuple[float, ...]:
    return x, y, x + width, y + height


def picture_id(name: str) -> int:
    if not (digits := re.search(r"\d+$", Path(name).stem)):
        raise BoxlessError(f"V-COCO knows a picture by COCO's number, and {name} ends in none.")
    return int(digits[0])


def write_detections(detections: pd.DataFrame, path: Path) -> None:
    """Write rows of `video`, `action`, `score` and BOXES as the official evaluator's pickle.

    A record is a person with one object for each action, so a person may need several. The
    evaluator wants every verb in each. It skips a score of NaN, but no verb may have only those.
    """
    blank: dict[str, Any] = {f"{action.split()[0]}_agent": nan for action in PHRASES}
    blank |= {action.replace(" ", "_"): [nan] * 5 for action in PHRASES}
    blank |= {f"{verb}_agent": 0.0 for verb in OTHER_VERBS} | {"point_instr": [0.0] * 5}
    ranked = detections.sort_values("score", ascending=False, kind="stable")
    places = ranked.groupby(["video", "action", *SUBJECT_BOX]).cumcount()
    # The evaluator's second corner is the last pixel within the box.
    boxes = (ranked[BOXES].to_numpy(float) - [0, 0, 1, 1] * 2).tolist()

    records: dict[tuple[Any, ...], dict[str, Any]] = {}
    columns = (ranked[name].tolist() for name in ("video", "action", "score"))
    for video, action, score, place, box in zip(*columns, places, boxes, strict=True):
        if (key := (video, place, *box[:4])) not in records:
            records[key] = {"image_id": picture_id(video), "person_box": box[:4], **blank}
        record, agent = records[key], f"{action.split()[0]}_agent"
        record[action.replace(" ", "_")] = [*box[4:], score]
        if place == 0:
            record[agent] = float(np.fmax(record[agent], score))
    with atomic_path(path) as partial:
        partial.write_bytes(pickle.dumps(list(records.values()), protocol=2))  # for Python 2 too
