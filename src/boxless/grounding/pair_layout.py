"""Where an object lies relative to its subject, and how sure the detector is of both."""

import numpy as np
import pandas as pd

from boxless.core.boxes import Floats, object_boxes, subject_boxes

LAYOUT_FEATURES = 22


def layout_features(pairs: pd.DataFrame) -> Floats:
    """Return features [N, 22] of a table of pairs, each of order 1 and unchanged by mirroring."""
    subjects, objects = subject_boxes(pairs), object_boxes(pairs)
    picture = pairs[["width", "height"]].to_numpy(np.float32)
    subject_size, object_size = (np.maximum(b[:, 2:] - b[:, :2], 1) for b in (subjects, objects))
    subject_centre, object_centre = ((b[:, 2:] + b[:, :2]) / 2 for b in (subjects, objects))
    subject_area, object_area = subject_size.prod(1), object_size.prod(1)

    # Negative where the boxes are apart.
    overlap = np.minimum(subjects[:, 2:], objects[:, 2:])
    overlap -= np.maximum(subjects[:, :2], objects[:, :2])
    shared = overlap.clip(min=0).prod(1)
    offset = (object_centre - subject_centre) / subject_size
    offset[:, 0] = np.abs(offset[:, 0])
    vertical_edges = (objects - subjects)[:, 1::2] / subject_size[:, 1:]
    confidences = pairs[["subject_confidence", "object_confidence"]].to_numpy(np.float32)

    columns = [
        np.arcsinh(2 * offset),
        np.arcsinh(2 * vertical_edges),
        np.log(object_size / subject_size),
        np.arcsinh(4 * (-overlap).clip(min=0) / np.sqrt(subject_area)[:, None]),
        2 * shared / subject_area,
        2 * shared / object_area,
        2 * shared / (subject_area + object_area - shared),
        np.log(3 * subject_size / picture),
        np.log(6 * object_size / picture) / 2,
        4 * np.abs(subject_centre[:, 0] / picture[:, 0] - 0.5),
        np.log(subject_size[:, 0] / subject_size[:, 1]),
        np.log(object_size[:, 0] / object_size[:, 1]),
        4 * (confidences - 0.75),
        -np.log(1.001 - confidences.clip(max=1)) / 3 - 1,
    ]
    return np.column_stack(columns).astype(np.float32)
