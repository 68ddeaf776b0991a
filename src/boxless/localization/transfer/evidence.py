"""A scene-graph label's candidates, scored by things and stuff transfer."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from boxless.core.boxes import Floats
from boxless.core.hub import pinned
from boxless.core.progress import tracked
from boxless.data.media.pictures import read_picture
from boxless.detection.backbones import load_backbone
from boxless.grounding.matcher import LabelledFrames
from boxless.grounding.scoresheet import Scoresheet
from boxless.localization.transfer.cues import unit_range
from boxless.localization.transfer.source_model import SourceModel
from boxless.tables import FRAME_KEY

# Windows that set the scale of a picture's scores: all that have their corners on a grid.
_SPANS = np.transpose(np.triu_indices(7, 1)) / 6
REFERENCE_WINDOWS = np.array([(x1, y1, x2, y2) for x1, x2 in _SPANS for y1, y2 in _SPANS])


def transfer_evidence(
    frames: LabelledFrames, source_model: SourceModel
) -> Iterator[tuple[pd.DataFrame, None]]:
    """Yield the evidence of each video in turn. This matcher has no attention to store."""
    sheet, settings = Scoresheet(frames.candidates), source_model.backbone
    with pinned(source_model.revisions):
        backbone = load_backbone(settings.model, settings.tuned_layers).to(frames.device())
    paths = frames.pictures.set_index(FRAME_KEY)["path"].to_dict()
    for video, own in tracked(sheet.ends.items(), "transfer", "video"):
        for frame, ends in own.items():
            rgb = read_picture(Path(paths[video, frame]))
            feature_map = backbone.describe(rgb, settings.side)["map"]
            for end in ends:
                name = end.words[0] if end.role == "subject" else end.words[1]
                score = partial(source_model.score, feature_map, name)
                sheet.enter(end, *judge(end.boxes_xyxy / np.tile(rgb.shape[1::-1], 2), score).T)
        yield sheet.evidence(video), None


def judge(windows: Floats, transfer_score: Callable[[Floats], Floats]) -> Floats:
    """Return the reliability and score [N, 2] of a label's candidate windows, which may repeat.

    Scores run from the picture's worst window to its best. Reliability is the best candidate's
    share of all the candidates' scores.
    """
    distinct, which = np.unique(windows, axis=0, return_inverse=True)
    scores = unit_range(transfer_score(np.vstack([distinct, REFERENCE_WINDOWS])))[: len(distinct)]
    reliability = scores.max() / max(scores.sum(), 1e-12)
    return np.stack([np.full(len(windows), reliability), scores[which]], axis=1)
