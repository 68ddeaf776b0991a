import logging

import numpy as np
import pandas as pd
import pytest
import small_models as small
import torch

from boxless.core.errors import BoxlessError
from boxless.scene_graphs.training import stages, stopping
from boxless.scene_graphs.training.stopping import held_out_folds, steps_by_evidence
from boxless.training import checkpoints
from boxless.training.loop import Stepper

pytestmark = pytest.mark.slow

THREE_CLIPS = [[4, 5, 3]] * 3


def trainer(cache, progress=None, **settings):
    recipe = small.recipe(**{"epochs": 2, "least_steps": 16, "learning_rate": 0.01} | settings)
    return stages.Trainer(recipe, cache, small.VOCABULARY, None, small.CPU, progress)


def same_weights(a, b):
    return all(map(torch.equal, a.model.state_dict().values(), b.model.state_dict().values()))


def test_labels_that_agree_get_every_step_and_the_trials_change_no_weight():
    cache = small.cache(THREE_CLIPS)
    pairs = small.training_pairs(cache)
    chosen = trainer(cache).supervised(pairs)
    assert same_weights(chosen, trainer(cache, epochs=16).supervised(pairs))


def test_the_steps_chosen_are_those_that_rank_unseen_videos_best(caplog):
    cache = small.cache(THREE_CLIPS)
    pairs, seen = small.training_pairs(cache), []
    misleading = pairs.assign(positive=pairs.object == 2, predicates=[["kick"]] * len(pairs))
    good, bad = (trainer(cache, epochs=16).supervised(each).model for each in (pairs, misleading))

    def trial(kept, stops):
        seen.append(set(kept.video))
        return (good if stop == 25 else bad for stop in stops)

    with caplog.at_level(logging.INFO):
        assert steps_by_evidence(pairs, 10, 100, trial, cache, small.CPU) == 25
    assert seen == [{"v1", "v2"}, {"v0", "v2"}, {"v0", "v1"}]
    assert "Training for 25 steps, since held-out labels are ranked worse" in caplog.text
    assert "% after 12 steps, 100.0% after 25 steps, " in caplog.text


@pytest.mark.parametrize(("last", "chosen"), [(0.46, 100), (0.44, 50)])
def test_only_a_fall_of_over_a_tenth_stops_training(last, chosen, monkeypatch):
    pairs = small.training_pairs(small.cache(THREE_CLIPS))
    monkeypatch.setattr(stopping, "_label_precision", lambda precision, *_: precision)
    assert steps_by_evidence(pairs, 20, 100, lambda *_: [0.5, 0.48, last], None, None) == chosen


def test_a_run_that_stops_early_is_the_start_of_the_whole_one(monkeypatch):
    cache = small.cache(THREE_CLIPS)
    pairs = small.training_pairs(cache)
    monkeypatch.setattr(stages, "steps_by_evidence", lambda *_: 4)
    stopped, whole = (trainer(cache, epochs=epochs).supervised(pairs).losses for epochs in (2, 16))
    pd.testing.assert_frame_equal(stopped, whole.head(4))


def test_one_matched_frame_gets_only_its_epochs():
    cache = small.cache(THREE_CLIPS[:1])
    assert trainer(cache).supervised(small.training_pairs(cache)).losses.step.tolist() == [1, 2]


def test_a_run_killed_after_its_trials_resumes_to_the_same_weights(tmp_path, monkeypatch):
    cache = small.cache(THREE_CLIPS)
    pairs, teacher = small.training_pairs(cache), small.model(single_frames=True)
    unbroken = trainer(cache, least_steps=8).student(pairs, teacher)
    take_step = Stepper.__call__

    def die_after_a_checkpoint(*arguments):
        if (tmp_path / "checkpoint.pt").exists():
            raise KeyboardInterrupt
        return take_step(*arguments)

    resumable = trainer(cache, tmp_path, least_steps=8)
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "SECONDS_BETWEEN", 0)
        patch.setattr(Stepper, "__call__", die_after_a_checkpoint)
        with pytest.raises(KeyboardInterrupt):
            resumable.student(pairs, teacher)
    resumed = resumable.student(pairs, teacher)
    assert same_weights(resumed, unbroken)
    pd.testing.assert_frame_equal(resumed.losses, unbroken.losses)


def test_features_that_are_not_finite_are_still_named():
    cache = small.cache(THREE_CLIPS)
    cache.stored.object[cache.pairs.video == "v1"] = np.inf
    with pytest.raises(BoxlessError, match=r"not finite.* features of v1\.$"):
        trainer(cache, epochs=1, least_steps=6, clips_per_step=1).supervised(
            small.training_pairs(cache)
        )


@pytest.mark.parametrize(
    ("videos", "matched", "folds"),
    [
        ("aabbccdd", "10101010", [0, 0, 0, 0, 1, 1, 2, 2]),
        ("aabbccdd", "10000010", [0, 0, 0, 0, 0, 0, 1, 1]),
        ("aaaaaaaa", "01010110", [0, 0, 0, 0, 0, 1, 2, 2]),
        ("aaaaaaaa", "01000100", [0, 0, 0, 0, 0, 1, 1, 1]),
    ],
    ids=["four videos", "two with a match", "one video", "two matched frames"],
)
def test_every_pair_is_held_out_once_and_every_fold_has_a_match(videos, matched, folds):
    positive = [flag == "1" for flag in matched]
    pairs = pd.DataFrame({"video": list(videos), "frame": range(8), "positive": positive})
    held = np.array(held_out_folds(pairs.assign(offset=0)))
    assert held.tolist() == np.equal.outer(np.unique(folds), folds).tolist()
    assert (held & positive).any(axis=1).all()
