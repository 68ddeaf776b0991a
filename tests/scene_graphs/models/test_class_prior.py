import pandas as pd
import pytest
import small_models as small
import torch

from boxless.config.configuration import Config
from boxless.scene_graphs.models.network import ClassPrior
from boxless.scene_graphs.models.storage import load_model, save_model
from boxless.scene_graphs.training.fine_tuning import start_from
from boxless.scene_graphs.training.stages import Trainer


def test_a_small_case_by_hand():
    prior = ClassPrior(small.VOCABULARY, 0.5)
    said = [["watch", "hold"], ["watch", "hold"], ["ignore", "hold"], ["watch", "kick"]]
    classes = {"subject_class": "person", "object_class": ["cup", "cup", "cup", "ball"]}
    prior.count(pd.DataFrame(classes | {"predicates": said}))
    # Of watch, ignore, hold, kick and drop. No pair has a person as its object.
    assert prior.frequencies.tolist() == [
        [3 / 4, 1 / 4, 3 / 4, 1 / 4, 0],
        [11 / 16, 5 / 16, 15 / 16, 1 / 16, 0],
        [7 / 8, 1 / 8, 3 / 8, 5 / 8, 0],
    ]
    scores = prior(torch.tensor([[1 / 8, 7 / 8, 3 / 8, 0.1, 1]]), torch.tensor([2]))
    assert scores[0].tolist() == pytest.approx([0.5, 0.5, 3 / 8, 0.25, 0.01])


def trained(name):
    cache = small.cache([[3, 4, 2], [2, 3, 3]])
    pairs = small.training_pairs(cache)
    # What is only propagated must not be counted.
    pairs["predicates"] = [
        [*said, "drop"] if said and offset else said
        for said, offset in zip(map(list, pairs.predicates), pairs.offset, strict=True)
    ]
    trainer = Trainer(small.recipe(name, epochs=2), cache, small.VOCABULARY, None, small.CPU)
    return trainer.student(pairs, small.model(name, single_frames=True)).model, small.batch(cache)


def test_the_prior_changes_answers_and_not_training_and_is_stored(tmp_path):
    (full, batch), (plus, _) = trained("sttran_full"), trained("sttran_plus")
    assert plus.prior.frequencies[1].tolist() == [1, 0, 1, 0, 0]
    assert torch.equal(plus.beliefs(batch)[0], full.infer(batch)[0])

    save_model(plus, Config.load().proposals("demo", "pixels"), tmp_path / "model")
    scores, own = load_model(tmp_path / "model").model.infer(batch)[0], full.infer(batch)[0]
    torch.testing.assert_close(scores[:, 2:], own[:, 2:].sqrt() * torch.tensor([1, 0.01, 0.01]))


@pytest.mark.parametrize("stored", ["sttran_full", "sttran_plus"])
def test_fine_tuning_takes_the_network_and_leaves_the_counts(stored):
    (start, batch), model = trained(stored), small.model("sttran_plus")
    start_from(model, start)
    assert torch.equal(model.infer(batch)[1], start.infer(batch)[1])
    assert model.prior.frequencies.eq(1).all()
