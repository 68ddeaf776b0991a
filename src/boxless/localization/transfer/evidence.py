"""A scene-graph label's candidates, scored by things and stuff transfer."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from boxless.core.boxes import Floats, object_boxes, subject_boxes
from boxless.data.media.pictures import read_picture
from boxless.localization.transfer.cues import unit_range
from boxless.localization.transfer.source_model import SourceModel
from boxless.storage.tables import FRAME_KEY
from boxless.vision.backbones import load_backbone
from boxless.vision.matcher import LabelledFrames

# Windows that set the scale of a picture's scores: all that have their corners on a grid.
_SPANS = np.transpose(np.triu_indices(7, 1)) / 6
REFERENCE_WINDOWS = np.array([(x1, y1, x2, y2) for x1, x2 in _SPANS for y1, y2 in _SPANS])


def transfer_evidence(frames: LabelledFrames, source_model: SourceModel) -> pd.DataFrame:
    """A label's subject is scored only if it has several to choose from."""
    candidates, pictures, settings = frames.candidates, frames.pictures, source_model.backbone
    backbone = load_backbone(settings.model, settings.tuned_layers).to(frames.device())
    paths = pictures.set_index(FRAME_KEY)["path"].to_dict()
    boxes = {"object": object_boxes(candidates), "subject": subject_boxes(candidates)}
    names = {role: candidates[f"{role}_class"].to_numpy() for role in boxes}
    measured = {role: np.full((len(candidates), 2), np.nan, np.float32) for role in boxes}
    labels, subjects = candidates["label"].to_numpy(), candidates["subject"].to_numpy()
    rows_of: Any = candidates.groupby(FRAME_KEY).indices
    for frame, own in tqdm(rows_of.items(), "Transfer", unit="frame", disable=None):
        rgb = read_picture(Path(paths[frame]))
        feature_map = backbone.describe(rgb, settings.side)["map"]
        size = np.tile(rgb.shape[1::-1], 2)
        for rows in (own[labels[own] == label] for label in np.unique(labels[own])):
            for role in ("object", "subject") if np.ptp(subjects[rows]) else ("object",):
                score = partial(source_model.score, feature_map, names[role][rows[0]])
                measured[role][rows] = judge(boxes[role][rows] / size, score)
    evidence = candidates.copy()
    evidence[["reliability", "score"]] = measured["object"]
    evidence[["subject_reliability", "subject_score"]] = measured["subject"]
    return evidence


def judge(windows: Floats, transfer_score: Callable[[Floats], Floats]) -> Floats:
    """The reliability and the score [N, 2] of a label's candidate windows, which may repeat.

    Scores run from the picture's worst window to its best. Reliability is the best candidate's
    share of all the candidates' scores.
    """
    distinct, which = np.unique(windows, axis=0, return_inverse=True)
    scores = unit_range(transfer_score(np.vstack([distinct, REFERENCE_WINDOWS])))[: len(distinct)]
    reliability = scores.max() / max(scores.sum(), 1e-12)
    return np.stack([np.full(len(windows), reliability), scores[which]], axis=1)
