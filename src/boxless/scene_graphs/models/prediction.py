"""Scoring pairs with a trained model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from boxless.scene_graphs.models.batch import PairSource, Rows
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.storage.tables import FRAME_KEY, PREDICTIONS, frame_positions
from boxless.vision.cache import ProposalCache


def predict_test_split(
    model: RelationNetwork, cache: ProposalCache, frames: pd.DataFrame, device: torch.device
) -> pd.DataFrame:
    """PREDICTIONS for every pair on the test frames."""
    test = frames.loc[frames.split == "test", FRAME_KEY]
    test = test.assign(position=frame_positions(test))
    pairs = cache.pairs.reset_index(names="cache_row").merge(test, on=FRAME_KEY)
    cache_rows = pairs.cache_row.to_numpy()
    clips = [np.asarray(rows) for rows in pairs.groupby("video").indices.values()]
    source = PairSource(pairs, lambda rows: cache.features(cache_rows[rows]), model.vocabulary)
    return score_clips(model, pairs, source, clips, device, progress=True)


def score_clips(
    model: RelationNetwork,
    pairs: pd.DataFrame,
    source: PairSource,
    clips: Sequence[Rows],
    device: torch.device,
    *,
    progress: bool = False,
) -> pd.DataFrame:
    """PREDICTIONS for the rows of `pairs` in `clips`, one clip at a time."""
    if not clips:
        return PREDICTIONS.from_rows()
    model.to(device)
    probabilities, affinities = [], []
    for clip in tqdm(clips, desc="predicting", unit="clip", disable=None if progress else True):
        probability, affinity = model.infer(source.batch([clip], device))
        probabilities.append(probability.cpu().numpy())
        affinities.append(
            np.full(len(clip), np.nan) if affinity is None else affinity.cpu().numpy()
        )
    scored = pairs.iloc[np.concatenate(clips)].assign(
        affinity=np.concatenate(affinities), probabilities=list(np.concatenate(probabilities))
    )
    return PREDICTIONS.concat([scored])
