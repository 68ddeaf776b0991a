from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import small_models as small
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from boxless.core.errors import BoxlessError
from boxless.scene_graphs.labels.propagation import labelled_training_pairs
from boxless.scene_graphs.training.clips import TrainingClips
from boxless.scene_graphs.training.objectives import Objective
from boxless.scene_graphs.training.stages import Holdout, Trainer
from boxless.training import checkpoints
from boxless.training.curves import curves_in
from boxless.training.loop import Stepper

pytestmark = pytest.mark.slow

CLIPS = [[4, 5, 3]] * 8
DEVICES = [
    "cpu",
    pytest.param(
        "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
    ),
]


def trainer(cache, name="sttran_full", device="cpu", progress=None, **settings):
    recipe = small.recipe(name, **{"epochs": 3} | settings)
    return Trainer(recipe, cache, small.VOCABULARY, None, torch.device(device), progress)


def partition(cache):
    pairs = small.training_pairs(cache).query("offset == 0")
    return pairs.assign(partition=np.where(pairs.positive, "P+", "P-"), reason="grounded")


def taught(cache):
    return labelled_training_pairs(partition(cache))


def same_weights(a, b):
    return all(map(torch.equal, a.model.state_dict().values(), b.model.state_dict().values()))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["sttran_full", "dsgdetr_full"])
def test_a_student_learns_predicates_and_affinity(name, device):
    cache = small.cache(CLIPS)
    stages = trainer(cache, name, device, epochs=20, learning_rate=0.01)
    model, losses = stages.student(small.training_pairs(cache), stages.teacher(taught(cache)).model)
    probabilities, affinity = (
        part.cpu() for part in model.infer(small.batch(cache, device=torch.device(device)))
    )
    used = torch.tensor(cache.pairs.object == 1)
    assert affinity[used].min() > 0.5 > affinity[~used].max()
    assert (probabilities[used].round() == torch.tensor([1, 0, 1, 0, 0])).all()
    assert losses.notna().all(axis=None)
    assert losses.step.tolist() == list(range(2, 41, 2))


@pytest.mark.parametrize("name", ["sttran_full", "dsgdetr_full"])
def test_videos_with_no_positive_teach_the_teacher_and_the_student_what_is_unrelated(name):
    """Each frame has one pair, so no negative ever shares a frame or a clip with a positive."""
    cache = small.cache([[1, 1, 1]] * 6)
    idle = cache.pairs.video.isin(["v3", "v4", "v5"]).to_numpy()
    cache.stored.object[:] += np.where(idle, 3, -3)[:, None]
    pairs = small.training_pairs(cache)
    pairs = pairs.assign(positive=~idle, offset=pairs.offset.mask(idle, 0), trust=1.0)
    labelled = pairs.assign(
        partition=np.where(idle, "P-", "P+"), reason=np.where(idle, "outside_spans", "grounded")
    )
    stages = trainer(cache, name, epochs=10, learning_rate=0.01, clips_per_step=1)
    teacher = stages.teacher(labelled_training_pairs(labelled[labelled.offset == 0]))
    for model, losses in (teacher, stages.student(pairs, teacher.model)):
        affinity = model.infer(small.batch(cache))[1].numpy()
        assert affinity[~idle].min() > 0.5 > affinity[idle].max()
        assert np.isfinite(losses[["total", "relation", "affinity"]]).all(axis=None)


def test_the_seed_alone_decides_the_weights():
    cache = small.cache(CLIPS)
    first, again, other = (trainer(cache, seed=seed).teacher(taught(cache)) for seed in (0, 0, 1))
    assert same_weights(first, again)
    assert not same_weights(first, other)


@pytest.mark.parametrize("videos", [CLIPS, [[4] * 250]], ids=["short clips", "eight windows"])
def test_a_run_killed_within_an_epoch_resumes_to_the_same_weights(videos, tmp_path, monkeypatch):
    cache = small.cache(videos)
    teacher, pairs = small.model(single_frames=True), small.training_pairs(cache)
    unbroken = trainer(cache, negatives_per_frame=2).student(pairs, teacher)

    steps, take_step = [], Stepper.__call__

    def die_in_the_fourth_step(*arguments):
        steps.append(arguments)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return take_step(*arguments)

    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(Stepper, "__call__", die_in_the_fourth_step)
    stages = trainer(cache, progress=tmp_path, negatives_per_frame=2)
    with pytest.raises(KeyboardInterrupt):
        stages.student(pairs, teacher)
    resumed = stages.student(pairs, teacher)
    assert len(steps) == 6 + 1
    assert same_weights(resumed, unbroken)
    pd.testing.assert_frame_equal(resumed.losses, unbroken.losses)

    (tmp_path / "checkpoint.pt").write_bytes(b"PK")
    with pytest.raises(BoxlessError, match=r"checkpoint\.pt is damaged"):
        stages.student(pairs, teacher)


def test_a_loss_that_is_not_finite_names_the_video():
    cache = small.cache(CLIPS)
    cache.stored.object[cache.pairs.video == "v5"] = np.inf
    with pytest.raises(BoxlessError, match=r"not finite.* features of v5\.$"):
        trainer(cache, clips_per_step=1).teacher(taught(cache))


def test_with_nothing_to_propagate_the_teacher_is_final():
    cache, teacher = small.cache(CLIPS), small.model(single_frames=True)
    assert trainer(cache).student(partition(cache), teacher).model is teacher


def test_no_match_at_all_says_what_to_do():
    cache = small.cache(CLIPS)
    with pytest.raises(BoxlessError, match="nothing to learn from"):
        trainer(cache).teacher(labelled_training_pairs(partition(cache).assign(partition="P-")))


@pytest.mark.parametrize(
    ("negatives", "sizes"), [(0, [1, 1, 1]), (3, [4, 4, 3]), (None, [4, 5, 3])]
)
def test_a_batch_has_every_positive_and_the_negatives_asked_for(negatives, sizes):
    cache = small.cache(CLIPS)
    clips = TrainingClips(
        small.training_pairs(cache),
        cache,
        small.VOCABULARY,
        negatives_per_frame=negatives,
        single_frames=False,
    )
    batch, labels = clips.batch([2], small.CPU)
    assert (batch.frame.bincount().tolist(), labels.positive.sum()) == (sizes, 3)


def test_bfloat16_follows_float32_closely():
    cache = small.cache(CLIPS)
    exact, coarse = (
        trainer(cache, precision=precision)
        .student(small.training_pairs(cache), small.model(single_frames=True))
        .losses.total
        for precision in ("float32", "bfloat16")
    )
    assert not exact.equals(coarse)
    np.testing.assert_allclose(coarse, exact, rtol=0.05)


def test_temporal_layers_start_as_copies_and_transitions_as_uniform():
    student, teacher = small.model(), small.model(single_frames=True)
    for first, second in (student.temporal.layers, teacher.spatial[1:]):
        assert torch.equal(first.value.weight, second.value.weight)
        assert first.value.weight is not second.value.weight
    assert not torch.equal(teacher.spatial[0].value.weight, teacher.spatial[1].value.weight)
    [matrices] = Objective(student, teacher).transitions.matrices
    torch.testing.assert_close(matrices.softmax(-1), torch.full((3, 3, 3), 1 / 3))


def test_a_student_starts_from_other_weights_than_its_teacher():
    cache = small.cache(CLIPS)
    stages = trainer(cache, epochs=1, learning_rate=1e-9)
    teacher = stages.teacher(taught(cache)).model
    student = stages.student(small.training_pairs(cache), teacher).model
    assert (teacher.encoder.subject.weight - student.encoder.subject.weight).abs().mean() > 0.1


def test_few_labels_get_a_floor_of_steps_and_a_warning(caplog):
    cache = small.cache(CLIPS)
    losses = trainer(cache, least_steps=9).teacher(taught(cache)).losses
    assert losses.step.tolist() == [2, 4, 6, 8, 10]
    assert "Too few frames have a matched label (8)" in caplog.text


def test_epochs_that_the_user_sets_have_no_floor():
    assert (small.recipe().training.least_steps, small.recipe(epochs=3).training.least_steps) == (
        100,
        0,
    )


def test_the_holdout_is_plotted_each_epoch_and_changes_no_weight(tmp_path):
    cache = small.cache(CLIPS)
    frames = cache.pairs[["video", "frame"]].drop_duplicates().assign(split="test")
    truth = cache.pairs.query("object == 2").assign(label=0, predicates=[["kick"]] * 24)
    with curves_in(tmp_path):
        watched = replace(trainer(cache), holdout=Holdout(frames, truth)).teacher(taught(cache))
    assert same_weights(watched, trainer(cache).teacher(taught(cache)))

    curves = EventAccumulator(str(tmp_path)).Reload()
    assert [point.step for point in curves.Tensors("loss/total")] == [1, 2, 3, 4, 5, 6]
    points = {
        point.step: make_ndarray(point.tensor_proto).item()
        for point in curves.Tensors("holdout/no_r10")
    }
    tabled = watched.losses.set_index("step").holdout_no_r10.to_dict()
    assert points == pytest.approx(tabled)
    final = Holdout(frames, truth).recall(watched.model, cache, small.CPU)
    assert tabled[6] == final["holdout_no_r10"] < final["holdout_no_r50"] == 100
