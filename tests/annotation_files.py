"""Small datasets for the readers' tests."""

import pickle

import numpy as np

from boxless.data.annotations import read_annotations
from boxless.data.format import AnnotationSettings


def read(format, root, *, limit=None, holdout=0, subjects=None):
    return read_annotations(
        AnnotationSettings(
            format=format, root=root, limit=limit, holdout=holdout, subjects=subjects
        )
    )


def records(table, *columns):
    """Rows as tuples of plain values, with None for a null."""
    cells = table[list(columns) or table.columns].astype(object)
    return [
        tuple(cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in row)
        for row in cells.where(cells.notna(), None).to_numpy()
    ]


def ag_object(name="book", box=(10, 20, 30, 40), split="train", **changes):
    return {
        "class": name,
        "bbox": box,
        "visible": True,
        "attention_relationship": ["looking_at"],
        "spatial_relationship": ["in_front_of"],
        "contacting_relationship": ["touching", "holding"],
        "metadata": {"set": split},
        **changes,
    }


def write_action_genome(root, videos, without_person=()):
    """`videos` gives each frame's objects. Frames are numbered 10, 20 and so on."""
    objects, people = {}, {}
    for video, frames in videos.items():
        for index, entries in enumerate(frames, 1):
            key = f"{video}/{10 * index:06d}.png"
            boxes = [] if (video, 10 * index) in without_person else [1, 2, 100, 200]
            objects[key], people[key] = entries, {"bbox": np.float32(boxes).reshape(-1, 4)}
    (root / "annotations").mkdir(parents=True)
    (root / "annotations/object_bbox_and_relationship.pkl").write_bytes(pickle.dumps(objects))
    (root / "annotations/person_bbox.pkl").write_bytes(pickle.dumps(people))
    return root
