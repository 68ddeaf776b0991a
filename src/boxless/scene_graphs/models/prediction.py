"""Scoring pairs with a trained model."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import torch

from boxless.core.devices import fetch
from boxless.core.progress import tracked
from boxless.detection.cache import ProposalCache
from boxless.scene_graphs.models.batch import PairSource, Rows, cached_pairs
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.models.windows import windows
from boxless.tables import FRAME_KEY, PREDICTIONS, is_alone


def predict_test_split(
    model: RelationNetwork, cache: ProposalCache, frames: pd.DataFrame, device: torch.device
) -> pd.DataFrame:
    """Make PREDICTIONS for every pair on the test frames. Each `shot`, if given, is a clip."""
    test = frames[frames.split == "test"].reindex(columns=[*FRAME_KEY, "shot"], fill_value=0)
    test = test.assign(position=test.sort_values("frame").groupby(["video", "shot"]).cumcount())
    source = cached_pairs(cache, test, FRAME_KEY, model.vocabulary)
    clips = [np.asarray(rows) for rows in source.pairs.groupby(["video", "shot"]).indices.values()]
    return score_clips(model, source, tracked(clips, "predicting", "clip"), device)


def score_clips(
    model: RelationNetwork, source: PairSource, clips: Iterable[Rows], device: torch.device
) -> pd.DataFrame:
    """Make PREDICTIONS for the rows of the source's pairs in `clips`, one window at a time."""
    model.to(device)
    frames = source.pairs.frame.to_numpy()
    rows, outputs = [], []
    for clip in clips:
        rows.append(clip)
        for window, repeated in windows(clip, frames[clip]):
            probability, affinity = model.infer(source.batch([window], device))
            if affinity is None:
                affinity = torch.full_like(probability[:, 0], torch.nan)
            # These stay on the device, which can then work while the host gathers the next window.
            outputs += [probability[repeated:], affinity[repeated:]]
    if not rows:
        return PREDICTIONS.from_rows()
    fetched = fetch(outputs)
    probabilities, affinities = (torch.cat(fetched[first::2]).numpy() for first in (0, 1))
    pairs = source.pairs.iloc[np.concatenate(rows)]
    probabilities *= model.vocabulary.fitting(is_alone(pairs))
    scored = pairs.assign(affinity=affinities, probabilities=list(probabilities))
    return PREDICTIONS.concat([scored])
