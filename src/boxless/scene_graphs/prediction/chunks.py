"""A video of any length as short clips that overlap, so that memory does not grow with it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, tee

import numpy as np
import pandas as pd
import torch

from boxless.core.errors import BoxlessError
from boxless.detection.cache import PairFeatures
from boxless.detection.frame_proposals import tabulate
from boxless.scene_graphs.models.batch import PairSource, Rows
from boxless.scene_graphs.models.network import RelationNetwork
from boxless.scene_graphs.models.prediction import score_clips
from boxless.scene_graphs.models.storage import StoredModel
from boxless.scene_graphs.models.windows import runs
from boxless.scene_graphs.prediction.graphs import RankedTriplets, SceneGraph, graph_of
from boxless.scene_graphs.prediction.samples import Sample
from boxless.scene_graphs.prediction.tracks import Tracker
from boxless.scene_graphs.words.views import with_neighbours

CHUNK_PAIRS = 2048  # ends a crowd's chunk sooner: attention grows with the square of this
CONTEXT_FRAMES = 2  # earlier frames with pairs that a chunk sees again; STTran needs one


def scene_graphs(
    samples: Iterable[Sample], model: StoredModel, device: torch.device
) -> Iterator[SceneGraph]:
    """Yield each sample's graph. Neither the model nor the tracker looks across a cut."""
    tracker = Tracker()
    for shot, own in groupby(samples, lambda sample: sample.shot):
        context: list[Sample] = []
        viewed = _with_neighbouring_views(own, model)
        for chunk in runs(viewed, lambda sample: len(sample.proposals.subjects), CHUNK_PAIRS):
            ranked = None
            if paired := [sample for sample in chunk if len(sample.proposals.subjects)]:
                clip = [*context, *paired]
                ranked, context = _ranked(clip, model, device), clip[-CONTEXT_FRAMES:]
            for sample in chunk:
                yield graph_of(sample.proposals, sample.time, shot, tracker, ranked)


def _with_neighbouring_views(shot: Iterable[Sample], model: StoredModel) -> Iterable[Sample]:
    if not (model.words and model.words.settings.model):
        return shot
    samples, ahead = tee(shot)
    views = with_neighbours(sample.views for sample in ahead if sample.views)
    return (sample._replace(views=own) for sample, own in zip(samples, views, strict=True))


def _ranked(
    clip: Sequence[Sample], model: StoredModel, device: torch.device
) -> RankedTriplets | None:
    network, _, words = model
    _, pairs = tabulate([sample.proposals for sample in clip])
    if network:
        pairs = _predictions(clip, pairs, network, device)
    if words:
        views = [sample.views for sample in clip if sample.views]
        return RankedTriplets(words.predict(pairs, views), words.vocabulary, words.floors)
    return RankedTriplets(pairs, network.vocabulary) if network else None


def _predictions(
    clip: Sequence[Sample], pairs: pd.DataFrame, model: RelationNetwork, device: torch.device
) -> pd.DataFrame:
    frames = [sample.proposals for sample in clip]
    if (width := frames[0].features.shape[1]) != model.blueprint.feature_width:
        raise BoxlessError(
            f"The detector gives features of width {width}, and the model was trained on "
            f"{model.blueprint.feature_width}. Restore the detector that its settings.json names."
        )
    own_unions = [frame.union for frame in frames if frame.union is not None]
    unions = np.concatenate(own_unions) if own_unions else None
    pairs["position"] = pairs.frame.map({each.proposals.frame: each.position for each in clip})
    subjects = np.concatenate([frame.features[frame.subjects] for frame in frames])
    objects = np.concatenate([frame.features[frame.objects] for frame in frames])

    def features(rows: Rows) -> PairFeatures:
        return PairFeatures(subjects[rows], objects[rows], None if unions is None else unions[rows])

    source = PairSource(pairs, features, model.vocabulary)
    return score_clips(model, source, [np.arange(len(pairs))], device)
