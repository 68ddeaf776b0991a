"""The host's share of a step of the student: gathering a clip, and the losses of replayed outputs.

The baseline is Release 1's way: three copies of each union, and at every step a seed for every
kind of device and a walk over the teacher's modules.
"""

from collections.abc import Iterator
from functools import partial
from unittest import mock

import numpy as np
import torch

from benchmarks.harness import CPU, Bench, Result, in_turns, require
from benchmarks.host_detection import (
    WIDTH,
    listed_pictures,
    replayed_detections,
    write_replayed_shard,
)
from boxless.config.configuration import Config
from boxless.core.devices import seed_device
from boxless.data.formats.action_genome import VOCABULARY
from boxless.detection.cache import ProposalCache
from boxless.scene_graphs.models.gated_attention import Gate
from boxless.scene_graphs.models.network import RelationOutput
from boxless.scene_graphs.settings import Blueprint
from boxless.scene_graphs.training.clips import TrainingClips
from boxless.scene_graphs.training.objectives import Objective
from boxless.tables import PAIR_KEY

STEPS = 5
ELSEWHERE = torch.device("meta")  # takes every operation and computes nothing


def measure(bench: Bench) -> Iterator[Result]:
    for stage, grid in (("host_training", 1), ("host_training_7x7", 1 if bench.small else 7)):
        write_replayed_shard(replayed_detections(), listed_pictures(1), bench.scratch / stage, grid)
        yield compare(stage, ProposalCache([bench.scratch / stage]))


def compare(stage: str, cache: ProposalCache) -> Result:
    pairs = cache.pairs[PAIR_KEY]
    labelled = pairs.assign(
        positive=pairs.object < 3,
        predicates=[["holding"] if number < 3 else [] for number in pairs.object],
        offset=pairs.frame - 12,
        position=pairs.frame - 1,
        trust=0.5,
    )
    clips = TrainingClips(
        labelled, cache, VOCABULARY, negatives_per_frame=None, single_frames=False
    )
    batch, labels = clips.batch([0], CPU)
    objective = Objective(*(replayed(batch, single_frames=flag) for flag in (False, True)))

    def steps(seed):
        for step in range(STEPS):
            seed(step)
            clips.batch([0], ELSEWHERE)
            (loss := objective(batch, labels)["total"]).backward()
        return loss

    def as_release_1():
        with mock.patch.object(cache, "features", partial(copied_thrice, cache)):
            return steps(lambda step: (torch.manual_seed(step), objective.teacher.eval()))

    ours, rows = partial(steps, partial(seed_device, device=CPU)), np.arange(len(pairs))
    same = all(map(np.array_equal, copied_thrice(cache, rows), cache.features(rows)))
    require(same and as_release_1().equal(ours()), "the features or the losses differ")
    return Result.each(stage, *in_turns([as_release_1, ours]), STEPS, "step", "equal losses")


def copied_thrice(cache: ProposalCache, rows):
    def take(sharded, places):
        (stored,) = sharded.arrays
        taken = np.empty((len(places), *stored.shape[1:]), np.float16)
        taken[np.ones(len(places), bool)] = stored[places]
        return taken

    subject, object_ = (
        take(cache._boxes, at[rows]) for at in (cache._subject_rows, cache._object_rows)
    )
    return subject, object_, torch.tensor(take(cache._unions, cache._union_rows[rows])).numpy()


def replayed(batch, *, single_frames: bool):
    """A narrow STTran of the paper's depth, which from now on repeats its output for `batch`."""
    narrow = {"feature_width": 8, "mask_channels": 4, "feedforward_width": 16}
    config = Config.load(overrides={"datasets": {"ag": {"model": narrow}}})
    recipe = config.experiment("ag", "sttran_full").recipe(0)
    widths = {"feature_width": WIDTH, "union_channels": WIDTH}
    model = Blueprint(recipe=recipe, single_frames=single_frames, **widths).network(VOCABULARY)
    with torch.no_grad():
        predicates, affinities, gate = model(batch)
    predicates, affinities, *cells = (
        t.requires_grad_() for t in (predicates, affinities, *gate.logits)
    )
    model.forward = lambda _: RelationOutput(predicates, affinities, Gate(cells, gate.sequences))
    return model
