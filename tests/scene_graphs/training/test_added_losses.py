import json
import runpy

import pandas as pd
import pytest
import small_models as small
import torch

from boxless import BoxlessError, Loss, RequiredFile
from boxless.config.configuration import Config
from boxless.core import components
from boxless.core.installation import WORKFLOW_ROOT
from boxless.scene_graphs.labels.propagation import labelled_training_pairs
from boxless.scene_graphs.models.storage import load_model, save_model
from boxless.scene_graphs.settings import Recipe
from boxless.scene_graphs.training.clips import TrainingClips
from boxless.scene_graphs.training.objectives import Objective
from boxless.scene_graphs.training.stages import Trainer
from boxless.workflow.stages.training import Student, Teacher

CACHE = small.cache([[4, 5, 3]] * 8)
PAIRS = small.training_pairs(CACHE)
LABELLED = PAIRS.query("offset == 0").assign(
    partition=lambda pairs: pairs.positive.map({True: "P+", False: "P-"}), reason="grounded"
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    """The example `count`, and `noise`, which draws random numbers. Both are forgotten after."""
    Loss.named("relation")
    monkeypatch.setitem(components._classes, "losses", dict(components._classes["losses"]))
    runpy.run_path(WORKFLOW_ROOT / "examples/count_loss.py", run_name="count_loss")

    class Noise(Loss, name="noise"):
        reduction: str = "mean"

        def value(self, step):
            logits = step.output.predicate_logits
            return getattr(logits * torch.randn_like(logits), self.reduction)()

        def requirements(self, setting):
            return [RequiredFile(WORKFLOW_ROOT / "LICENSE", "you", setting)]


def trainer(name="sttran_full", **training):
    return Trainer(
        small.recipe(name, epochs=2, **training), CACHE, small.VOCABULARY, None, small.CPU
    )


def trained(name="sttran_full", **training):
    stages = trainer(name, **training)
    return stages.student(PAIRS, stages.teacher(labelled_training_pairs(LABELLED)).model)


def same_weights(a, b):
    return all(map(torch.equal, a.model.state_dict().values(), b.model.state_dict().values()))


def test_a_loss_changes_the_weights_unless_its_weight_is_0():
    plain = trained()
    measured = trained(losses={"count": {"weight": 0}, "noise": {"weight": 0}})
    assert same_weights(measured, plain)
    pd.testing.assert_frame_equal(
        measured.losses.drop(columns=["count", "noise"]), plain.losses, check_exact=True
    )
    assert (measured.losses["count"] > 0).all()
    assert not same_weights(trained(losses={"count": {"weight": 0.1}}), plain)


def test_a_loss_that_does_not_apply_leaves_its_column_empty():
    counted = trained("sttran_baseline", losses={"count": None})
    assert counted.losses["count"].isna().all()
    assert same_weights(counted, trained("sttran_baseline"))


def test_the_total_weighs_every_loss():
    weights = {"relation_weight": 0.5, "affinity_weight": 2, "ranking_weight": 3}
    added = {"count": {"weight": 5}, "loose": {"backend": "count", "slack": 0.5}}
    blueprint = small.model().blueprint
    recipe = small.recipe(losses=added, **weights)
    model = blueprint.model_copy(update={"recipe": recipe}).network(small.VOCABULARY)
    clips = TrainingClips(
        PAIRS, CACHE, small.VOCABULARY, negatives_per_frame=None, single_frames=False
    )
    losses = Objective(model, small.model(single_frames=True))(*clips.batch([0, 1], small.CPU))
    total, transition, relation, affinity, ranking, count, loose = losses.values()
    assert min(losses.values()) > 0
    assert loose < count
    torch.testing.assert_close(
        total, transition + relation / 2 + 2 * affinity + 3 * ranking + 5 * count + loose
    )


@pytest.mark.parametrize(("reduction", "found"), [("abs", r"the shape \[\d+, 5\]"), ("dim", "2")])
def test_a_loss_that_gives_no_single_number_is_named(reduction, found):
    with pytest.raises(BoxlessError, match=f"The loss 'noise' gave {found}"):
        trained(losses={"noise": {"reduction": reduction}})


def test_layers_of_settings_change_a_loss_key_by_key():
    own = {"extends": "sttran_full", "training": {"losses": {"count": {"weight": "2e-1"}}}}
    overrides = {"training": {"losses": {"noise": None, "count": {"slack": 3}}}}
    config = Config.load(overrides=overrides | {"experiments": {"own": own}})
    usual, changed = (config.experiment("demo", name).training for name in ("sttran_full", "own"))
    assert list(changed.losses) == ["count", "noise"]
    assert (usual.losses["count"].weight, usual.losses["count"].slack) == (1, 3)
    assert (changed.losses["count"].weight, changed.losses["count"].slack) == (0.2, 3)


@pytest.mark.parametrize(
    ("losses", "message"),
    [
        ({"cuont": {}}, r"losses.cuont: there is no backend 'cuont'. Did you mean 'count'"),
        ({"count": {"wieght": 1}}, r"losses.count: unknown key 'wieght'. Did you mean 'weight'"),
        ({"count": {"weight": -1}}, r"losses.count.weight: Input should be greater than or equal"),
        ({"count": 0.1}, r"losses: give each loss by its name, as in \{NAME: \{weight"),
        (["count"], r"losses: give each loss by its name"),
        ("count", r"losses: give each loss by its name"),
        ({"ranking": {"weight": 0}}, r"losses: 'ranking' is built in. .*ranking_weight"),
        ({"total": {"backend": "count"}}, r"losses: losses.csv uses the name 'total'"),
    ],
)
def test_a_bad_setting_is_refused_by_name(losses, message):
    with pytest.raises(BoxlessError, match=f"training.{message}"):
        Config.load(overrides={"training": {"losses": losses}})


@pytest.mark.parametrize("stage", [Teacher, Student])
def test_a_job_depends_on_added_losses_and_on_nothing_new_without_them(stage):
    def job(**training):
        return stage(Config.load(overrides={"training": training}), "demo", repeat="")

    assert {"losses", "relation_weight"}.isdisjoint(job().settings()["recipe"]["training"])
    assert job(losses=None).settings() == job().settings()
    added = job(losses={"count": {"weight": 2}, "noise": {}}, relation_weight=0)
    recipe = added.settings()["recipe"]
    stated = {"backend": "count", "weight": 2, "slack": 0.1, "plugin": "count_loss"}
    assert recipe["training"]["losses"]["count"] == stated
    assert Recipe(**recipe) == added.experiment.recipe(0)
    assert [each.setting for each in added.requirements()] == ["training.losses.noise"]


def test_a_model_names_its_losses_and_opens_without_them(tmp_path):
    stages, proposals = trainer(losses={"count": {}}), Config.load().proposals("demo", "pixels")
    teacher = stages.teacher(labelled_training_pairs(LABELLED))
    save_model(teacher.model, proposals, tmp_path / "teacher")
    final = stages.student(LABELLED, load_model(tmp_path / "teacher").model)  # as for photographs
    save_model(final.model, proposals, tmp_path / "model")

    del components._classes["losses"]["count"]
    stored = json.loads((tmp_path / "model/settings.json").read_text())
    assert stored["blueprint"]["recipe"]["training"]["losses"]["count"]["plugin"] == "count_loss"
    assert same_weights(load_model(tmp_path / "model"), teacher)
