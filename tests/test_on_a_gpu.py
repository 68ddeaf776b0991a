"""Every network, training and prediction on a simulated GPU, and on a real one if there is one."""

from contextlib import contextmanager
from functools import partial

import coloured_squares as squares
import numpy as np
import pandas as pd
import pytest
import small_models as small
import timm
import torch
from simulated_gpu import CPU, GPU, simulated_gpu
from timm.models._hub import save_for_hf
from tiny_detectors import OWLS, hub_settings, save_tiny_detector, vocabulary_of
from tiny_grounding_dino import save_tiny_grounding_dino
from tiny_models import save_untrained, scene
from tiny_vinvl import tiny_vinvl_settings
from torchvision.ops import box_iou
from transformers import Dinov2Config, Dinov2Model
from video_files import write_video

import boxless
from boxless.config.configuration import Config
from boxless.core import devices
from boxless.data.formats.action_genome import VOCABULARY
from boxless.detection.backbones import load_backbone
from boxless.detection.detector import Picture, ProposalSettings
from boxless.detection.detectors.hub.families import FAMILIES
from boxless.detection.proposals import Proposer
from boxless.detection.siglip import Viewer
from boxless.grounding.cls_attention import ClsAttention
from boxless.localization.learning.deep_mil import DetectorTrainer
from boxless.localization.learning.mil import basic_mil
from boxless.localization.network import detect
from boxless.localization.patches import training as patch_training
from boxless.localization.settings import BackboneSettings
from boxless.localization.source.segmenter import Segmenter, train_segmenter
from boxless.scene_graphs.models.prediction import predict_test_split
from boxless.scene_graphs.models.storage import load_model, save_model
from boxless.scene_graphs.training.clips import TrainingClips
from boxless.scene_graphs.training.objectives import Objective
from boxless.scene_graphs.training.stages import Trainer
from boxless.training import checkpoints
from boxless.training.loop import Stepper, fit
from boxless.training.schedule import Schedule

pytestmark = pytest.mark.long

RGB = np.random.default_rng(0).integers(0, 256, (5, 10, 3), np.uint8).repeat(32, 0).repeat(30, 1)
BOXES = torch.tensor([[10.0, 10, 90, 70], [100, 20, 290, 150]])
FRAMES = [Picture("clip", 1 + turn, np.roll(RGB, 40 * turn, 1)) for turn in range(3)]
ASKED = [(RGB, ["cup.", "the cup."]), (RGB[::-1], ["chair."])]
LIBRARYS_WAITS = {"detr": 2, "owlvit": 0, "grounding-dino": 6}  # within transformers, a batch
LOCALIZER = Config.load().localizer("demo")
REAL = torch.cuda.is_available()
SIMULATED = pytest.mark.skipif(REAL, reason="a real GPU takes the simulated one's place")


@contextmanager
def a_gpu():
    if REAL:
        yield
        return
    with simulated_gpu() as counts:
        yield
    assert counts.operations


def assert_as_on_the_cpu(compute):
    with a_gpu():
        found = compute(GPU)
    tolerance = 2e-2 if REAL else 1e-3
    torch.testing.assert_close(found, compute(CPU), rtol=tolerance, atol=tolerance)


def waits_of(counts, work):
    before = counts.waits
    work()
    return counts.waits - before


def detections_of(detector):
    found = detector(Picture("clip", 1, RGB))
    assert len(found.labels)
    return found.boxes_xyxy, found.confidences, found.features, found.pool(BOXES, 2)


@SIMULATED
def test_the_simulated_gpu_refuses_what_a_real_one_would():
    with simulated_gpu() as counts:
        there, here = torch.ones(3, device="cuda"), torch.ones(3)
        assert (there * here[0])[torch.tensor([1])].device == GPU
        for mistake in (there.add, lambda _: here[there.long()], lambda x: torch.cat([there, x])):
            with pytest.raises(RuntimeError, match="same device"):
                mistake(here)
        with pytest.raises((RuntimeError, TypeError), match="numpy"):
            there.numpy()
        before = counts.waits
        assert (there.sum().item(), there.tolist(), counts.waits - before) == (3, [1, 1, 1], 2)
        for waiting in (lambda: here.to(GPU), lambda: there[there > 0], lambda: there[[0, 1]]):
            assert waits_of(counts, waiting) == 1
        assert waits_of(counts, lambda: here.to(GPU, non_blocking=True)) == 1  # it is not pinned
        assert waits_of(counts, lambda: devices.send(here, GPU)) == 0


def test_a_tensor_of_any_layout_can_be_sent():
    def sent(device):
        grid = torch.arange(12.0).view(3, 4)
        views = [grid, grid.T, grid[:, 1], grid[0].expand(2, 4), grid[:0], grid[1, 1]]
        copies = [devices.send(view, device) for view in views]
        return [devices.send(copy, device).cpu() for copy in copies]

    assert_as_on_the_cpu(sent)


@SIMULATED
def test_a_card_that_torch_cannot_use_is_an_error_or_a_warning(monkeypatch, caplog):
    with pytest.raises(boxless.BoxlessError, match=r"(?s)cannot use the GPU.*driver 580.*gpu=0"):
        devices.usable_gpu()
    monkeypatch.setattr(devices, "visible_gpus", lambda: ["0"])
    assert devices.best_device() == CPU
    assert "cannot use the GPU" in caplog.text


@pytest.mark.parametrize("kind", FAMILIES)
def test_hub_detectors(kind, tmp_path):
    settings, words = (
        hub_settings(save_tiny_detector(tmp_path, kind)),
        vocabulary_of(["person", "cup"]),
    )
    assert_as_on_the_cpu(lambda device: detections_of(settings.load(words, device)))


@SIMULATED
@pytest.mark.parametrize("kind", FAMILIES)
def test_a_batch_of_a_hub_detector_waits_twice_beside_the_model(kind, tmp_path):
    detector = hub_settings(save_tiny_detector(tmp_path, kind), max_detections=8)
    settings = ProposalSettings(detector=detector, synonyms={})
    words = vocabulary_of(["person", "cup"])
    with simulated_gpu() as counts:
        propose = Proposer(settings, words, GPU)
        found = list(propose(FRAMES))  # which also fills the library's caches
        family, prepare = propose.detector.family, propose.detector.prepare
        one, three = (waits_of(counts, lambda n=n: family(prepare([RGB] * n))) for n in (1, 3))
        assert waits_of(counts, lambda: list(propose(FRAMES))) == three + 2
    assert one == three == LIBRARYS_WAITS.get(kind, one)
    for there, here in zip(found, Proposer(settings, words, CPU)(FRAMES), strict=True):
        np.testing.assert_allclose(there.confidences, here.confidences, atol=1e-4)
        assert (there.features.shape, there.union.shape) == (here.features.shape, here.union.shape)


@pytest.mark.parametrize("kind", OWLS)
def test_the_detector_open_over_a_run_of_frames(kind, tmp_path):
    changes = {"model": str(save_tiny_detector(tmp_path, kind))}
    settings = Config.load().proposals("ag", "open").detector.model_copy(update=changes)

    def detections(device):
        detector = settings.load(vocabulary_of(["person", "cup"]), device)
        run = detector.detect_run(iter([FRAMES[0], *FRAMES]))
        return [(f.boxes_xyxy, f.confidences, f.features, f.pool(BOXES, 2)) for f in run]

    assert_as_on_the_cpu(detections)


def test_the_views_of_subjects(tmp_path):
    model = squares.save_tiny_siglip(tmp_path)
    assert_as_on_the_cpu(lambda device: Viewer(model).to(device).views(RGB, BOXES))


def test_vinvl(shared, tmp_path):
    config = Config.load(overrides={"detectors": {"vinvl": tiny_vinvl_settings(shared, tmp_path)}})
    settings = config.proposals("ag", "vinvl").detector
    assert_as_on_the_cpu(lambda device: detections_of(settings.load(VOCABULARY, device)))


@SIMULATED
def test_a_batch_of_vinvl_waits_twice_beside_suppression(shared, tmp_path):
    tiny = tiny_vinvl_settings(shared, tmp_path) | {"min_detections": 0}
    settings = Config.load(overrides={"detectors": {"vinvl": tiny}}).proposals("ag", "vinvl")
    with simulated_gpu() as counts:
        propose, found = Proposer(settings, VOCABULARY, GPU), []
        waits = waits_of(counts, lambda: found.extend(propose(FRAMES)))
    assert waits <= 2 + 6 * len(FRAMES)
    for there, here in zip(found, Proposer(settings, VOCABULARY, CPU)(FRAMES), strict=True):
        np.testing.assert_allclose(there.features, here.features, rtol=1e-3, atol=1e-3)
        np.testing.assert_allclose(there.union, here.union, rtol=1e-3, atol=1e-3)


def test_a_union_backbone(tmp_path):
    save_for_hf(timm.create_model("test_resnet"), tmp_path, safe_serialization=True)
    assert_as_on_the_cpu(
        lambda device: load_backbone(str(tmp_path)).to(device).pooling(RGB)(BOXES, 2)
    )


def test_grounding_dino(tmp_path):
    changes = {"model": str(save_tiny_grounding_dino(tmp_path)), "short_side": 96}
    settings = Config.load().matcher("groundingdino").model_copy(update=changes)
    assert_as_on_the_cpu(lambda device: ClsAttention(settings, device).batch(ASKED))


@SIMULATED
def test_a_batch_of_grounding_waits_once_beside_the_model(tmp_path):
    changes = {"model": str(save_tiny_grounding_dino(tmp_path)), "short_side": 96}
    settings = Config.load().matcher("groundingdino").model_copy(update=changes)
    with simulated_gpu() as counts:
        attend = ClsAttention(settings, GPU)
        attend.batch(ASKED)  # fills the library's caches
        one, two = (waits_of(counts, partial(attend.batch, ASKED[:count])) for count in (1, 2))
    each_pass = two - one  # transformers uploads the grids' sizes, and checks them in two layers
    assert (one - each_pass, each_pass) == (1, 3)


@pytest.mark.parametrize("name", ["sttran_full", "dsgdetr_full", "sttran_baseline"])
def test_training_with_checkpoints_and_storing_the_model(name, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN", 0)
    cache = small.cache([[3, 0, 2, 2]] * 2)
    teacher, pairs = small.model(name, single_frames=True), small.training_pairs(cache)
    trainer = Trainer(small.recipe(name, epochs=2), cache, small.VOCABULARY, None, GPU, tmp_path)
    with a_gpu():
        trainer.student(pairs, teacher)
        model, losses = trainer.student(pairs, teacher)  # from the last checkpoint
        save_model(model, Config.load().proposals("demo", "pixels"), tmp_path / "model")
        there = model.infer(small.batch(cache, device=GPU))[0].cpu()
    assert np.isfinite(losses.total).all()
    here = load_model(tmp_path / "model").model.infer(small.batch(cache))[0]
    torch.testing.assert_close(there, here, rtol=0, atol=1e-3)


@SIMULATED
@pytest.mark.parametrize("name", ["sttran_full", "dsgdetr_full"])
def test_a_step_of_training_never_waits_for_the_gpu(name):
    cache = small.cache([[4, 5, 3]] * 2)
    pairs = small.training_pairs(cache)
    clips = TrainingClips(
        pairs, cache, small.VOCABULARY, negatives_per_frame=None, single_frames=False
    )
    with simulated_gpu() as counts:
        objective = Objective(small.model(name), small.model(name, single_frames=True))
        step = objective.stepper(GPU)
        assert waits_of(counts, lambda: step(objective(*clips.batch([0, 1], GPU)))) == 0
    assert counts.operations > 100


@SIMULATED
def test_the_loop_waits_once_for_the_losses_of_twenty_steps():
    with simulated_gpu() as counts:
        model = torch.nn.Linear(1, 1).to(GPU)
        stepper = Stepper(model, [(model.parameters(), 0.1)], 0)

        def losses_at(_):
            return {"total": model.weight.sum() + model.bias.sum(), "bias": model.bias.sum()}

        train = partial(fit, stepper, Schedule(40, 1, 1, "constant", 0), losses_at, str)
        assert waits_of(counts, train) == 2


@SIMULATED
def test_scoring_waits_once_for_all_clips():
    cache = small.cache([[4, 5, 3]] * 3)
    frames = cache.pairs[["video", "frame"]].drop_duplicates().assign(split="test")
    with simulated_gpu() as counts:
        model = small.model().to(GPU)
        assert waits_of(counts, lambda: predict_test_split(model, cache, frames, GPU)) == 1


def test_prediction(tmp_path):
    model, video = save_untrained(tmp_path / "model"), tmp_path / "a.mp4"
    write_video(video, map(scene, range(12)))

    def scores(device):
        graphs = boxless.Predictor(model, device).predict(video)
        return [triplet.score for graph in graphs for triplet in graph.triplets]

    assert_as_on_the_cpu(scores)


@pytest.fixture
def dinov2(tmp_path):
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "image_size": 28}
    Dinov2Model(Dinov2Config(**sizes)).save_pretrained(tmp_path / "dinov2")
    return BackboneSettings(model=str(tmp_path / "dinov2"), side=42, tuned_layers=1)


def described(settings, device=CPU):
    backbone = load_backbone(settings.model, settings.tuned_layers)
    return backbone.to(device).describe_batch([RGB, RGB[:99]], settings.side)


def test_localizations_backbones(dinov2):
    for settings in (dinov2, LOCALIZER.backbone):
        assert_as_on_the_cpu(partial(described, settings))


@SIMULATED
def test_a_batch_of_feature_maps_waits_once(dinov2):
    with simulated_gpu() as counts:
        backbone = load_backbone(dinov2.model).to(GPU)
        assert waits_of(counts, lambda: backbone.describe_batch([RGB] * 3, dinov2.side)) == 1


def test_the_segmenter(tmp_path):
    maps, masks = {"a": RGB[::32, ::60] / 255}, {"a": np.eye(128)}
    with a_gpu():
        segmenter = train_segmenter(["a"], maps, masks, 2, LOCALIZER.segmenter, 0, GPU)
        there = segmenter.logits(maps["a"])
        segmenter.save(tmp_path / "segmenter", {})
    here = Segmenter.load(tmp_path / "segmenter").logits(maps["a"])
    np.testing.assert_allclose(there, here, atol=1e-2)


def test_resuming_restores_the_gpus_generator(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN", 0)
    maps, masks = {"a": RGB[::32, ::60] / 255}, {"a": np.eye(128)}
    train = partial(train_segmenter, ["a"], maps, masks, 2, LOCALIZER.segmenter, 0, GPU, tmp_path)
    with a_gpu():
        train()
        unbroken = torch.cuda.get_rng_state(GPU)
        torch.cuda.manual_seed(1)
        train()  # from the last checkpoint
        assert torch.equal(torch.cuda.get_rng_state(GPU), unbroken)


def test_basic_mil():
    labels = pd.DataFrame({"image": [*"abcd"], "class_name": [*"xxyy"], "difficult": False})
    regions = dict(zip("abcd", np.random.default_rng(0).normal(size=(4, 5, 3)), strict=True))
    settings = LOCALIZER.mil.model_copy(update={"rounds": 2, "regularisation": 1})
    assert_as_on_the_cpu(lambda to: basic_mil(labels, regions, np.zeros((4, 5)), settings, 0, to))


def test_deep_mil_and_its_detector(dinov2):
    arrays, _ = described(dinov2)
    images = pd.DataFrame([{"image": "a", "split": "train", "width": 300, "height": 160}])
    boxes = pd.DataFrame([{"image": "a", "class_name": "x", "x1": 0, "y1": 0, "x2": 150, "y2": 80}])
    windows = {"a": np.array([[0, 0, 1, 1], [0, 0, 0.5, 0.6], [0.6, 0.6, 1, 1]], np.float32)}
    trunks, maps = ({"a": arrays[name]} for name in ("trunk", "map"))
    trainer = DetectorTrainer(
        ["x"], images, windows, trunks, maps, dinov2, LOCALIZER.fast_rcnn, 0, GPU
    )
    with a_gpu():
        chosen, detector = trainer.deep_mil(boxes, np.array([[0.0, 2, 0]]))
        found = detect(detector, images.assign(path=""), {"trunk": trunks, "windows": windows})
    assert chosen.window.tolist() == [1]
    assert set(found.class_name) == {"x"}


def test_patches_and_its_detector(tmp_path, monkeypatch):
    monkeypatch.setattr(patch_training, "LEAST_STEPS", 1)
    features = squares.FEATURES.model_copy(update={"names": squares.save_tiny_siglip(tmp_path)})
    things, box = squares.training_things(4), [60, 50, 90, 75]
    rgb = squares.painted(("jar", box))
    with a_gpu():
        detector = squares.trainer_on(things, features, GPU, name_worth=0, epochs=2).train()
        arrays = detector.describe(rgb)
        located = detector.locate(arrays, lambda: rgb, torch.tensor([False, True]))
        found = detector.find(arrays, lambda: rgb)
    for windows in (located.windows, found.windows[found.kinds == 1]):
        assert box_iou(windows * torch.tensor([160, 128] * 2), torch.tensor([box])).max() > 0.5
