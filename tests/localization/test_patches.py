from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from coloured_squares import (
    CPU,
    FEATURES,
    painted,
    save_tiny_siglip,
    trainer_on,
    training_things,
)
from torchvision.ops import box_iou
from transformers import Dinov2Config, Dinov2Model, SiglipModel

from boxless.core.boxes import CORNERS
from boxless.core.errors import BoxlessError
from boxless.data.media.pictures import write_picture
from boxless.detection.backbones import load_backbone
from boxless.localization.located import load_locator
from boxless.localization.patches import training
from boxless.localization.patches.features import word_vectors, words_for
from boxless.localization.patches.heads import Calibration
from boxless.localization.patches.instances import centres, instances, regions, voted_instances
from boxless.training import checkpoints

pytestmark = pytest.mark.slow

THINGS = training_things()


@pytest.fixture(scope="module")
def detector():
    return trainer_on(THINGS).train()


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(training, "LEAST_STEPS", 1)


def found_in(detector, *things):
    """The class, the box and the confidence of each find."""
    rgb = painted(*things)
    windows, confidences, kinds = detector.find(detector.describe(rgb), lambda: rgb)
    return [detector.classes[k] for k in kinds], windows * torch.tensor([160, 128] * 2), confidences


def overlap(boxes, wanted):
    return box_iou(torch.as_tensor(boxes).float(), torch.tensor(wanted).float())


def test_each_label_gets_its_box(detector, tmp_path):
    for image, thing in THINGS.items():
        write_picture(painted(thing), tmp_path / f"{image}.png")
    paths = [str(tmp_path / f"{image}.png") for image in THINGS]
    images = pd.DataFrame({"image": [*THINGS], "path": paths, "width": 160, "height": 128})
    boxes = trainer_on(THINGS).boxes(detector, images)
    assert boxes.class_name.tolist() == [name for name, _ in THINGS.values()]
    true = [box for _, box in THINGS.values()]
    assert overlap(boxes[[*CORNERS]].to_numpy().copy(), true).diagonal().min() > 0.6


def test_a_new_picture_gives_every_instance_before_anything_else(detector):
    things = [("jar", [5, 5, 50, 50]), ("jar", [100, 70, 150, 120]), ("door", [100, 5, 150, 50])]
    names, boxes, _ = found_in(detector, *things)
    best, which = overlap(boxes[:3], [box for _, box in things]).max(0)
    assert best.min() > 0.6
    assert [names[at] for at in which] == ["jar", "jar", "door"]


def test_a_closer_look_fits_a_small_thing(detector, monkeypatch):
    thing = ("jar", [65, 52, 81, 64])
    close = overlap(found_in(detector, thing)[1][:1], [thing[1]]).item()
    monkeypatch.setattr(detector, "closer_looks", 0)
    assert close > overlap(found_in(detector, thing)[1][:1], [thing[1]]).item() + 0.1


def test_a_stored_detector_finds_the_same(detector, tmp_path):
    detector.save(tmp_path / "detector")
    before, after = (
        found_in(d, THINGS["p00"]) for d in (detector, load_locator(tmp_path / "detector"))
    )
    assert before[0] == after[0]
    torch.testing.assert_close(before[1:], after[1:], rtol=0, atol=0)


def test_votes_decide_whether_touching_objects_are_one():
    heat = torch.zeros(10, 10)
    heat[2:8, 1:9], heat[2:8, 4:6] = 1, 0.65
    halves, whole = [[0.1, 0.2, 0.45, 0.8], [0.55, 0.2, 0.9, 0.8]], [[0.1, 0.2, 0.9, 0.8]]
    apart = torch.tensor(halves)[(centres(10)[:, 0] > 0.5).long()]
    windows, _ = instances(heat.flatten(), apart, most=2)
    assert overlap(windows, halves).amax(0).min() > 0.6
    windows, _ = instances(heat.flatten(), torch.tensor(whole * 100), most=2)
    assert overlap(windows, whole).flatten().tolist() == [pytest.approx(0.9, abs=0.1)]

    heat[2:8, 4:6] = 1  # so that no cut parts them
    windows, _ = voted_instances(heat.flatten(), apart, most=6)
    torch.testing.assert_close(windows, torch.tensor(halves))


@pytest.mark.parametrize("value", [0.0, 1.0])
def test_a_flat_map_gives_the_whole_picture(value):
    flat, votes = torch.full([16], value), torch.tensor([[0.0, 0, 1, 1]] * 16)
    assert regions(flat, 0.5, 1).tolist() == [pytest.approx([0.05, 0.05, 0.95, 0.95])]
    windows, confidences = instances(flat, votes, most=1)
    assert len(windows) == 1
    assert confidences.isfinite().all()


def test_a_class_with_one_label_leans_on_its_name(brief, monkeypatch):
    things = {image: ("door", box) for image, (_, box) in THINGS.items()} | {"odd": THINGS["p01"]}
    trainer = trainer_on(things)
    meanings = {image: np.tile(np.eye(3)[2], (4, 4, 1)) for image in things}
    trainer = replace(trainer, stored=trainer.stored | {"meanings": meanings})
    trainer = replace(trainer, features=FEATURES.model_copy(update={"names": "unused"}))
    monkeypatch.setattr(training, "word_vectors", lambda *_: torch.eye(3))
    maps = trainer.train().maps
    assert maps.name_shares.tolist() == pytest.approx([20 / 32, 20 / 21])

    # Of two things in colours that the head has never seen, the name decides which is the jar.
    rgb = painted()
    rgb[:32, :40], rgb[96:, 120:] = (90, 90, 20), (20, 20, 120)
    looks = load_backbone(None).describe(rgb, FEATURES.side)["map"]
    for cell, window in {0: [0, 0, 0.25, 0.25], 3: [0.75, 0.75, 1, 1]}.items():
        named = meanings["odd"].copy()
        named[cell, cell] = np.eye(3)[1]
        jar = maps({"looks": looks, "meanings": named})[1]
        assert overlap(regions(jar, 0.6, 1), [window]).item() > 0.7


def test_training_sees_a_bounded_sample_in_which_a_rare_class_is_whole():
    things = {image: ("door", box) for image, (_, box) in THINGS.items()} | {"odd": THINGS["p01"]}
    sample = trainer_on(things, most_pictures=3)._sample()
    assert len(sample) == 3
    assert "odd" in sample


def test_one_picture_is_enough_to_run(brief):
    detector = trainer_on({"only": THINGS["p01"]}).train()
    assert found_in(detector, THINGS["p01"])[2].isfinite().all()


def test_a_killed_training_resumes_to_the_same_weights(brief, tmp_path, monkeypatch):
    trainer = trainer_on(THINGS, epochs=2)
    unbroken, loss, calls = trainer.train().state_dict(), training.Lessons.loss, []

    def dying_once(*arguments):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(training.Lessons, "loss", dying_once)
    with pytest.raises(KeyboardInterrupt):
        trainer.train(tmp_path)
    torch.testing.assert_close(trainer.train(tmp_path).state_dict(), unbroken, rtol=0, atol=0)
    assert len(calls) == 6 + 1


def test_calibration_gives_the_share_that_was_right():
    confidences = torch.tensor([0.01] * 1000 + [0.2] * 1000)
    right = torch.cat([torch.arange(1000) < 100, torch.arange(1000) < 900])
    (calibration := Calibration()).fit(confidences, right)
    assert calibration(confidences[[0, -1]]).tolist() == pytest.approx([0.1, 0.9], abs=0.03)


def test_a_class_is_never_its_own_background():
    words = words_for(["window", "cup/glass", "door_knob"])
    assert words[:3] == ["window", "cup or glass", "door knob"]
    assert words.count("window") == 1
    assert "hand" in words
    assert "hand" not in words_for(["person"])


def test_a_token_is_pooled_as_siglip_would_pool_it_alone(tmp_path):
    name = save_tiny_siglip(tmp_path)
    found = load_backbone(name).describe(painted(THINGS["p00"]), 32)
    head = SiglipModel.from_pretrained(name).vision_model.head
    alone = head(torch.tensor(found["trunk"])[:, None]).detach().numpy()
    np.testing.assert_allclose(found["map"].reshape(16, -1), alone, atol=1e-5)
    assert word_vectors(name, ["door", "a very long name " * 9]).norm(dim=1).tolist() == (
        pytest.approx([1, 1])
    )


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_names_go_from_training_to_a_new_picture(precision, brief, tmp_path):
    features = FEATURES.model_copy(
        update={"names": save_tiny_siglip(tmp_path), "precision": precision}
    )
    trainer_on(THINGS, features, CPU, name_worth=1, epochs=1).train().save(tmp_path / "detector")
    names, boxes, _ = found_in(load_locator(tmp_path / "detector"), THINGS["p01"])
    assert overlap(boxes[[name == "jar" for name in names]], [THINGS["p01"][1]]).max() > 0.5


def test_names_need_a_siglip(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "dinov2"}')
    with pytest.raises(BoxlessError, match="Use one of these types: siglip"):
        word_vectors(str(tmp_path), ["door"])


@pytest.mark.parametrize("kind", ["siglip", "dinov2"])
def test_bfloat16_with_attention_by_head_stays_near_float32(kind, tmp_path):
    if kind == "siglip":
        save_tiny_siglip(tmp_path)
    else:
        torch.manual_seed(0)
        sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
        Dinov2Model(Dinov2Config(**sizes, patch_size=8, initializer_range=0.2)).save_pretrained(
            tmp_path
        )
    rgb, lowered = painted(THINGS["p00"]), load_backbone(str(tmp_path)).in_bfloat16()
    assert lowered.transformer.config._attn_implementation == "boxless_by_head"
    exact, found = (
        each.describe(rgb, 32)["map"] for each in (load_backbone(str(tmp_path)), lowered)
    )
    assert 0 < np.abs(found - exact).mean() < 0.02 * np.abs(exact).mean()
