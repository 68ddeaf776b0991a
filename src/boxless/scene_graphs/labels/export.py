"""The pairs in P+ as COCO boxes, with the relations between them."""

from pathlib import Path

import numpy as np
import pandas as pd

from boxless.core.boxes import unstack
from boxless.data.coco_export import write_coco
from boxless.data.media.extraction import on_disk
from boxless.scene_graphs.labels.decision import BY_CORRECTION, Reason
from boxless.tables import BOX_KEY, FRAME_KEY, PAIR_KEY, POSITIVE, on_frames
from boxless.vocabulary import Vocabulary


def write_pseudo_labels(
    partition: pd.DataFrame, pictures: pd.DataFrame, vocabulary: Vocabulary, path: Path
) -> None:
    """A frame with no match is left out: in COCO, it would claim to show nothing."""
    matches = partition[partition["partition"] == POSITIVE].sort_values(PAIR_KEY, ignore_index=True)
    images = matches[[*FRAME_KEY, "width", "height"]].drop_duplicates(FRAME_KEY)
    shown = on_disk(on_frames(pictures, images))[[*FRAME_KEY, "path"]]
    images = images.merge(shown.rename(columns={"path": "file_name"}), on=FRAME_KEY)

    # One annotation for each detection, however many pairs it is in.
    ends = unstack(matches, FRAME_KEY)
    ends["score"] = ends.pop("confidence").astype(np.float64).round(4)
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
    description = "Pseudo-labels: a detector's boxes, chosen by boxless. "
    is_drawn = (partition["reason"] == Reason.ADDED).any()
    description += "A person added some that it missed." if is_drawn else "No person drew them."
    if partition["reason"].isin(BY_CORRECTION).any():
        description += " A person's corrections changed the choice."
    write_coco(
        path, images, boxes, vocabulary.classes, description, relations=relations.to_dict("records")
    )
