"""A video of any length as short clips that overlap, so that memory does not grow with it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from boxless.detection.cache import PairFeatures
from boxless.detection.frame_proposals import FrameProposals, tabulate
from boxless.scene_graphs.models.batch import PairSource, Rows
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.models.prediction import score_clips
from boxless.scene_graphs.models.windows import runs
from boxless.scene_graphs.prediction.graphs import RankedTriplets, SceneGraph, entities_of
from boxless.scene_graphs.prediction.tracks import Tracker

CHUNK_PAIRS = 2048  # ends a crowd's chunk sooner: attention grows with the square of this
CONTEXT_FRAMES = 2  # earlier frames with pairs that a chunk sees again; STTran needs one


class Sample(NamedTuple):
    """A sample is what remains of a frame once its picture has been let go."""

    position: int  # among the sampled frames of its shot, from 0
    time: float
    proposals: FrameProposals
    shot: int = 0  # the number of cuts before it


def scene_graphs(
    samples: Iterable[Sample], model: RelationNetwork | None, device: torch.device
) -> Iterator[SceneGraph]:
    """Yield each sample's graph. Neither the model nor the tracker looks across a cut."""
    tracker = Tracker()
    for _, shot in groupby(samples, lambda sample: sample.shot):
        yield from _graphs_of_shot(shot, tracker, model, device)


def _graphs_of_shot(
    samples: Iterable[Sample], tracker: Tracker, model: RelationNetwork | None, device: torch.device
) -> Iterator[SceneGraph]:
    context: list[Sample] = []
    for chunk in runs(samples, lambda sample: len(sample.proposals.subjects), CHUNK_PAIRS):
        paired = [sample for sample in chunk if len(sample.proposals.subjects)]
        ranked = None
        if paired and model:
            clip = [*context, *paired]
            ranked = RankedTriplets(_predictions(clip, model, device), model.vocabulary)
            context = clip[-CONTEXT_FRAMES:]
        for _, time, found, shot in chunk:
            entities = entities_of(found, tracker.follow(time, found, shot))
            triplets = ranked.of_frame(found.frame, entities) if ranked else ()
            size = found.width, found.height
            yield SceneGraph(found.frame, round(time, 4), *size, entities, triplets, shot)


def _predictions(
    clip: Sequence[Sample], model: RelationNetwork, device: torch.device
) -> pd.DataFrame:
    frames = [sample.proposals for sample in clip]
    _, pairs = tabulate(frames)
    own_unions = [frame.union for frame in frames if frame.union is not None]
    unions = np.concatenate(own_unions) if own_unions else None
    pairs["position"] = pairs.frame.map({each.proposals.frame: each.position for each in clip})
    subjects = np.concatenate([frame.features[frame.subjects] for frame in frames])
    objects = np.concatenate([frame.features[frame.objects] for frame in frames])

    def features(rows: Rows) -> PairFeatures:
        return PairFeatures(subjects[rows], objects[rows], None if unions is None else unions[rows])

    source = PairSource(pairs, features, model.vocabulary)
    return score_clips(model, source, [np.arange(len(pairs))], device)
