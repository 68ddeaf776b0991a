"""The pairs in P+ as COCO boxes, with the relations between them."""

from pathlib import Path

import numpy as np
import pandas as pd

from boxless.core.boxes import CORNERS
from boxless.data.media.extraction import on_disk
from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.labels.partition import POSITIVE
from boxless.storage.tables import FRAME_KEY, PAIR_KEY, on_frames
from boxless.vision.coco_export import write_coco

BOX_KEY = [*FRAME_KEY, "detection"]
ROLES = ("subject", "object")


def write_pseudo_labels(
    partition: pd.DataFrame, pictures: pd.DataFrame, vocabulary: Vocabulary, path: Path
) -> None:
    """A frame with no match is left out: in COCO, it would claim to show nothing."""
    matches = partition[partition["partition"] == POSITIVE].sort_values(PAIR_KEY, ignore_index=True)
    images = matches[[*FRAME_KEY, "width", "height"]].drop_duplicates(FRAME_KEY)
    shown = on_disk(on_frames(pictures, images))[[*FRAME_KEY, "path"]]
    images = images.merge(shown.rename(columns={"path": "file_name"}), on=FRAME_KEY)

    # One annotation for each detection, however many pairs it is in.
    ends = pd.concat([_end(matches, role) for role in ROLES], ignore_index=True)
    boxes = ends.drop_duplicates(BOX_KEY).sort_values(BOX_KEY).drop(columns="detection")
    subject_ids, object_ids = np.split(ends.groupby(BOX_KEY).ngroup().to_numpy() + 1, 2)
    relations = pd.DataFrame(
        {
            "image_id": matches.groupby(FRAME_KEY).ngroup() + 1,
            "subject_id": subject_ids,
            "object_id": object_ids,
            "predicates": matches["predicates"].map(list),
            "reason": matches["reason"],
        }
    )
    description = "Pseudo-labels: a detector's boxes, chosen by boxless. No person drew them."
    write_coco(
        path, images, boxes, vocabulary.classes, description, relations=relations.to_dict("records")
    )


def _end(matches: pd.DataFrame, role: str) -> pd.DataFrame:
    names = {role: "detection", f"{role}_class": "class_name"}
    names |= {f"{role}_{corner}": corner for corner in CORNERS}
    score = matches[f"{role}_confidence"].astype(np.float64).round(4)
    return matches[[*FRAME_KEY, *names]].rename(columns=names).assign(score=score)
