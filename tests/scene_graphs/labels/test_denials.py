"""Frames 1 to 4 each have a cup, which is object 1, and a ball."""

import numpy as np
import pytest
import small_models as small
import torch
from annotation_files import records
from scored_scenes import pair, table

from boxless.scene_graphs.labels.denials import with_denials
from boxless.scene_graphs.training.clips import TrainingClips
from boxless.scene_graphs.training.objectives import Objective
from boxless.scene_graphs.training.stages import Trainer
from boxless.tables import PAIRS, REJECTIONS, TRAINING_PAIRS, WEAK_LABELS

ROWS = [
    pair(frame=frame, object=number, object_class=name, positive=number == 1, offset=frame - 1)
    | {"trust": 1, "predicates": ["hold", "watch"] if number == 1 else []}
    for frame in range(1, 5)
    for number, name in enumerate(["cup", "ball"], 1)
]
SAID = ["frame", "object", "positive", "predicates", "rejected", "trust", "position"]


def taught(positions, *rejected, triplets=()):
    """`positions` has the frames that the labels reached."""
    rows = [
        row | {"position": positions[row["frame"]]} for row in ROWS if row["frame"] in positions
    ]
    rejections = [pair(frame=n, predicate=verb, object_class=name) for n, verb, name in rejected]
    result = with_denials(
        table(TRAINING_PAIRS, *rows),
        table(PAIRS, *ROWS),
        table(WEAK_LABELS, pair()),
        table(REJECTIONS, *rejections),
        small.VOCABULARY.model_copy(update={"triplets": triplets}),
    )
    return records(result, *SAID)


def test_a_rejection_adds_its_frame_and_says_nothing_else_of_any_pair():
    rows = taught({1: 0, 4: 2}, (2, "kick", "ball"), (2, "hold", "ball"), (4, "kick", "ball"))
    assert rows == [
        (1, 1, True, ["hold", "watch"], None, 1, 0),
        (1, 2, False, [], None, 1, 0),
        (2, 1, False, [], None, 0, 1),
        (2, 2, False, [], ["kick", "hold"], 0, 1),
        (4, 1, True, ["hold", "watch"], None, 1, 3),
        (4, 2, False, [], ["kick"], 1, 3),
    ]


def test_a_rejection_outranks_a_carried_label():
    rows = taught({2: 0, 3: 1}, (2, "hold", "cup"), (3, "hold", "cup"), (3, "watch", "cup"))
    assert rows[::2] == [
        (2, 1, True, ["watch"], ["hold"], 1, 0),
        (3, 1, False, [], ["hold", "watch"], 0, 1),
    ]


def test_a_class_that_no_training_label_has_is_not_taught_as_unrelated():
    cup, ball = ("person", "hold", "cup"), ("person", "hold", "ball")
    assert [row[1] for row in taught({1: 0}, triplets=(cup,))] == [1, 2]
    assert [row[1] for row in taught({1: 0}, triplets=(cup, ball))] == [1]
    rejected = taught({1: 0}, (1, "hold", "ball"), triplets=(cup, ball))
    assert rejected[1] == (1, 2, False, [], ["hold"], 0, 0)


def with_a_rejection(cache):
    """In the videos v2 and v3, all that is known is that object 1 is not held."""
    pairs = small.training_pairs(cache).assign(offset=0, trust=1.0)
    is_denied = pairs.video.isin(["v2", "v3"])
    denied = pairs[is_denied]
    rejected = [["hold"] if number == 1 else None for number in denied.object]
    lists = {"predicates": [[]] * len(denied), "rejected": rejected}
    return TRAINING_PAIRS.concat(
        [pairs[~is_denied], denied.assign(positive=False, trust=0, **lists)]
    )


def test_a_rejection_gives_a_gradient_to_its_own_predicate_alone():
    cache, model = small.cache([[2, 2]] * 4), small.model(single_frames=True)
    settings = {"negatives_per_frame": 1, "single_frames": False}
    clips = TrainingClips(with_a_rejection(cache), cache, small.VOCABULARY, **settings)
    batch, labels = clips.batch([0, 1], small.CPU)
    output = model(batch)
    model.forward = lambda _: output
    total = Objective(model, None)(batch, labels)["total"]
    of_predicates, of_affinity = torch.autograd.grad(total, output[:2])
    denied = labels.rejected.any(1)
    assert denied.sum() == 4
    assert (of_predicates[denied].sign() == torch.tensor([0, 0, 1, 0, 0])).all()
    assert ((of_affinity == 0) == (labels.trust == 0)).all()
    assert not of_predicates[~denied & ~labels.positive].any()


@pytest.mark.parametrize("name", ["sttran_baseline", "sttran_full"])
def test_a_model_learns_that_a_rejected_predicate_does_not_hold(name):
    cache = small.cache([[2, 2]] * 4)
    is_denied = (cache.pairs.video.isin(["v2", "v3"]) & (cache.pairs.object == 1)).to_numpy(
        copy=True
    )
    cache.stored.object[:] += np.where(is_denied, 3, -3)[:, None]
    recipe = small.recipe(name, epochs=40, learning_rate=0.01, least_steps=0)
    trainer, pairs = (
        Trainer(recipe, cache, small.VOCABULARY, None, small.CPU),
        with_a_rejection(cache),
    )
    without, held = (
        trainer.teacher(own).model.infer(small.batch(cache))[0][:, 2]
        for own in (pairs[pairs.trust > 0], pairs)
    )
    assert held[is_denied].max() < 0.5 < without[is_denied].min()
    assert held[~is_denied & (cache.pairs.object == 1).to_numpy()].min() > 0.5
