"""Small datasets for the readers' tests."""

import pickle
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import pandas as pd
from decoded_frames import extract_frames

from boxless.data.annotations import read_annotations
from boxless.data.format import AnnotationSettings
from boxless.localization.image_set import image_set, true_boxes
from boxless.tables import EXCLUSIONS, TRUTH


def read(format, root, **settings):
    return read_annotations(AnnotationSettings(format=format, root=root, **settings))


def read_images(format, root, **settings):
    return images_of(AnnotationSettings(format=format, root=root, **settings))


def images_of(settings):
    """What the rules make of a dataset for localization: its ImageSet, truth, masks and summary."""
    found = read_annotations(settings)
    with TemporaryDirectory() as name:
        folder, skips = Path(name), settings.skip_unreadable
        pictures, skipped = extract_frames(
            found.frames, settings.root, folder, skip_unreadable=skips, threads=1
        )
        exclusions = EXCLUSIONS.concat([found.exclusions, skipped])
        made = image_set(found.vocabulary, found.frames, found.weak_labels, pictures, exclusions)
        made.write(folder)
        summary = pd.read_csv(folder / "summary.csv")[["split", "images"]]
    boxes = TRUTH.concat([found.truth_train, found.truth_test])
    truth = true_boxes(boxes, made.images, made.classes)
    return SimpleNamespace(**made._asdict(), truth=truth, masks=found.masks, summary=summary)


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
