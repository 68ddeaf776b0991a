"""A video of any length as short clips that overlap, so that memory does not grow with it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from boxless.scene_graphs.models.batch import PairSource, Rows
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.models.prediction import score_clips
from boxless.scene_graphs.prediction.graphs import RankedTriplets, SceneGraph, entities_of
from boxless.storage.tables import PAIRS
from boxless.vision.cache import PairFeatures
from boxless.vision.shard import Proposals

CHUNK_FRAMES = 32  # about an Action Genome clip
CHUNK_PAIRS = 2048  # ends a crowd's chunk sooner: attention grows with the square of this
CONTEXT_FRAMES = 2  # earlier frames with pairs that a chunk sees again; STTran needs one


class Sample(NamedTuple):
    """A frame once its picture has been let go."""

    position: int  # among the sampled frames, from 0
    frame: int
    time: float
    width: int
    height: int
    proposals: Proposals


def scene_graphs(
    samples: Iterable[Sample], model: RelationNetwork, device: torch.device
) -> Iterator[SceneGraph]:
    context: list[Sample] = []
    for chunk in _chunks(samples):
        paired = [sample for sample in chunk if len(sample.proposals.pairs)]
        ranked = None
        if paired:
            clip = [*context, *paired]
            ranked = RankedTriplets(_predictions(clip, model, device), model.vocabulary)
            context = clip[-CONTEXT_FRAMES:]
        for _, frame, time, width, height, proposals in chunk:
            entities = entities_of(proposals.detections)
            triplets = ranked.of_frame(frame, entities) if ranked else ()
            yield SceneGraph(frame, round(time, 4), width, height, entities, triplets)


def _chunks(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    chunk: list[Sample] = []
    pairs = 0
    for sample in samples:
        chunk.append(sample)
        pairs += len(sample.proposals.pairs)
        if len(chunk) == CHUNK_FRAMES or pairs >= CHUNK_PAIRS:
            yield chunk
            chunk, pairs = [], 0
    yield chunk


def _predictions(
    clip: Sequence[Sample], model: RelationNetwork, device: torch.device
) -> pd.DataFrame:
    frames = [sample.proposals for sample in clip]
    pairs = PAIRS.concat(frame.pairs for frame in frames)
    pairs["position"] = pairs.frame.map({sample.frame: sample.position for sample in clip})
    subjects, objects = (
        np.concatenate([frame.features[frame.pairs[role].to_numpy()] for frame in frames])
        for role in ("subject", "object")
    )
    unions = [frame.union for frame in frames if frame.union is not None]

    def features(rows: Rows) -> PairFeatures:
        union = np.concatenate(unions)[rows] if unions else None
        return PairFeatures(subjects[rows], objects[rows], union)

    source = PairSource(pairs, features, model.vocabulary)
    return score_clips(model, source, [np.arange(len(pairs))], device)
