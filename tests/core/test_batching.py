"""A batch equals its pictures one by one, whatever their sizes and however little memory."""

import weakref
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from kept_work import ground, read_shard, write_shard
from tiny_detectors import hub_settings, save_tiny_detector, vocabulary_of
from tiny_grounding_dino import save_tiny_grounding_dino
from tiny_models import save_untrained, scene
from tiny_vinvl import tiny_vinvl_settings
from transformers import AutoImageProcessor, Dinov2Config, Dinov2Model
from video_files import write_video

import boxless
from boxless.config.configuration import Config
from boxless.core.batching import SIZE_VARIABLE, Batcher, batch_size
from boxless.core.boxes import BOXES
from boxless.data.formats.action_genome import VOCABULARY
from boxless.data.media.pictures import write_picture
from boxless.detection import frame_proposals, preparing
from boxless.detection.backbones import load_backbone
from boxless.detection.detector import Picture, ProposalSettings
from boxless.detection.detectors.hub.detector import LoadedHubDetector
from boxless.detection.detectors.hub.families import FAMILIES
from boxless.detection.detectors.pixels.colours import ColourFinder
from boxless.detection.proposals import Proposer
from boxless.detection.shard import write_proposals
from boxless.grounding.cls_attention import ClsAttention
from boxless.localization.describing import in_batches
from boxless.tables import PICTURES

pytestmark = pytest.mark.long

CPU = torch.device("cpu")
WORDS = vocabulary_of(["person", "cup"])
VIDEOS = "aaaaab"
WHOLE = torch.tensor([[0.0, 0, 300, 160]])
assert_close = partial(torch.testing.assert_close, rtol=1e-4, atol=1e-4)


def blocks(seed, rows=5):
    colours = np.random.default_rng(seed).integers(0, 256, (rows, 10, 3), np.uint8)
    return colours.repeat(32, 0).repeat(30, 1)


@pytest.fixture
def pictures(tmp_path):
    """The second is taller than the others."""
    paths = [tmp_path / f"{index}.png" for index in range(len(VIDEOS))]
    for index, path in enumerate(paths):
        write_picture(blocks(index, 7 if index == 1 else 5), path)
    rows = {"video": [*VIDEOS], "frame": range(1, 7), "path": map(str, paths), "source": None}
    return PICTURES.from_rows(pd.DataFrame(rows).to_dict("records"))


@pytest.fixture
def alone_and_batched(monkeypatch):
    def run(work):
        for size in "14":
            monkeypatch.setenv(SIZE_VARIABLE, size)
            yield work()

    return run


def record_sizes(monkeypatch, owner, fits=4):
    """The sizes of the batches that `owner` completes. More than `fits` exhaust the memory."""
    sizes, batch = [], owner.batch

    def recorded(self, items):
        if len(items) > fits:
            raise torch.OutOfMemoryError
        sizes.append(len(items))
        return batch(self, items)

    monkeypatch.setattr(owner, "batch", recorded, raising=False)
    return sizes


def test_the_size_follows_the_device_unless_it_is_given(monkeypatch):
    monkeypatch.delenv(SIZE_VARIABLE, raising=False)
    assert (batch_size("cpu"), batch_size("cuda")) == (1, 8)
    monkeypatch.setenv(SIZE_VARIABLE, "3")
    assert (batch_size("cpu"), batch_size("cuda")) == (3, 3)
    for wrong in ("0", "-2", "1.5", "many"):
        monkeypatch.setenv(SIZE_VARIABLE, wrong)
        with pytest.raises(boxless.BoxlessError, match=f"{SIZE_VARIABLE} is '{wrong}'"):
            batch_size("cpu")


def test_a_batch_has_one_shape_and_results_keep_their_order():
    batches, words = [], iter(["a", "bb", "c", "dd", "e"])
    results = Batcher(lambda batch: batches.append(batch) or batch, 4, len)(words)
    assert [next(results) for _ in range(4)] == ["a", "bb", "c", "dd"]
    assert batches == [["a", "c"], ["bb", "dd"]]
    assert list(words) == ["e"]


@pytest.mark.parametrize(
    "exhaust",
    [
        lambda: torch.empty(2**60, dtype=torch.uint8),
        lambda: np.empty(2**60, np.uint8),
        lambda: torch._check_with(torch.OutOfMemoryError, cond=False, message=lambda: "CUDA"),
    ],
)
def test_running_out_of_memory_frees_the_batch_and_halves_it_for_good(exhaust, caplog):
    sizes, held = [], weakref.WeakSet()

    def compute(batch):
        assert not held
        held.add(_activations := torch.zeros(1))
        sizes.append(len(batch))
        return exhaust() if len(batch) > 2 else batch

    assert list(Batcher(compute, 8)(range(11))) == list(range(11))
    assert sizes == [8, 4, 2, 2, 2, 2, 2, 1]
    assert "Memory ran out for 4 pictures. Trying 2." in caplog.text


@pytest.mark.parametrize(("error", "calls"), [(torch.OutOfMemoryError, 3), (RuntimeError, 1)])
def test_what_halving_cannot_mend_is_raised(error, calls):
    batches = []

    def compute(batch):
        batches.append(batch)
        raise error

    with pytest.raises(error):
        list(Batcher(compute, 4)(range(4)))
    assert len(batches) == calls


def test_a_batch_that_loses_a_picture_is_refused():
    with pytest.raises(boxless.BoxlessError, match="2 pictures gave 1"):
        list(Batcher(lambda batch: batch[1:], 2)(range(2)))


def assert_told_apart(results):
    """Or a batch that mixed up its pictures would pass."""
    with pytest.raises(AssertionError):
        assert_close(results[1:], results[:-1])


def assert_batch_equals_its_pictures(detector):
    pictures = [Picture("clip", seed, blocks(seed)) for seed in range(3)]
    singly = list(map(detector, pictures))
    assert_told_apart([alone.pool(WHOLE, 2) for alone in singly])
    assert_told_apart([(alone.confidences, alone.boxes_xyxy / 300) for alone in singly])
    for found, alone in zip(detector.batch(pictures), singly, strict=True):
        assert len(found.labels) == len(alone.labels) > 0
        assert_close(found.confidences, alone.confidences)
        # Near ties may swap places.
        rows = [
            torch.cat([d.boxes_xyxy, d.confidences[:, None]], 1).double() for d in (alone, found)
        ]
        same_label = torch.tensor(np.array(alone.labels)[:, None] == np.array(found.labels))
        order = torch.cdist(*rows).where(same_label, torch.inf).argmin(1)
        assert_close(found.boxes_xyxy[order] / 300, alone.boxes_xyxy / 300)
        assert_close(found.features[order], alone.features)
        assert_close(found.pool(alone.boxes_xyxy, 2), alone.pool(alone.boxes_xyxy, 2))


@pytest.mark.parametrize("kind", FAMILIES)
def test_hub_detectors(kind, tmp_path):
    detector = hub_settings(save_tiny_detector(tmp_path, kind)).load(WORDS, CPU)
    if kind.startswith("rt_detr"):  # pixels from 0 to 1 fade away in its seeded layers
        detector.processor.rescale_factor = 0.1
    assert_batch_equals_its_pictures(detector)


def test_a_batch_whose_pictures_have_unequal_numbers_of_detections(tmp_path):
    model = save_tiny_detector(tmp_path, "conditional_detr")
    pictures = [Picture("clip", seed, blocks(seed)) for seed in range(6)]
    best = [d.confidences[0] for d in hub_settings(model).load(WORDS, CPU).batch(pictures)]
    detector = hub_settings(model, score_threshold=float(min(best)) + 1e-5).load(WORDS, CPU)
    batched = detector.batch(pictures)
    assert {len(found.labels) for found in batched} > {0}
    for found, alone in zip(batched, map(detector, pictures), strict=True):
        assert found.labels == alone.labels
        assert_close(found.boxes_xyxy / 300, alone.boxes_xyxy / 300)
        assert_close(found.features, alone.features)


@pytest.mark.parametrize("kind", FAMILIES)
def test_pictures_travel_as_bytes_and_become_the_librarys_inputs(kind, tmp_path, monkeypatch):
    processor = partial(AutoImageProcessor.from_pretrained, save_tiny_detector(tmp_path, kind))
    rgbs, sent = [blocks(0), blocks(1)], []
    found = preparing.Preparer(processor(), CPU)(rgbs)
    for index, rgb in enumerate(rgbs):
        own = {name: tensor[index, None] for name, tensor in found.items()}
        assert_close(own, dict(processor()(rgb, return_tensors="pt")), rtol=0, atol=0)

    def send(tensor, device):
        sent.append(tensor)
        return tensor

    monkeypatch.setattr(preparing, "send", send)
    preparing.Preparer(processor(), CPU)(rgbs)
    assert (sent[0].dtype, len(sent[0])) == (torch.uint8, 2)


def test_vinvl(shared, tmp_path):
    config = Config.load(overrides={"detectors": {"vinvl": tiny_vinvl_settings(shared, tmp_path)}})
    assert_batch_equals_its_pictures(config.proposals("ag", "vinvl").detector.load(VOCABULARY, CPU))


@pytest.mark.parametrize(("fits", "batched"), [(4, [3, 1, 1, 1]), (2, [1] * 6)])
def test_a_shard_with_frames_of_two_sizes(
    fits, batched, pictures, alone_and_batched, tmp_path, monkeypatch
):
    detector = hub_settings(save_tiny_detector(tmp_path / "model", "conditional_detr"))
    settings = ProposalSettings(detector=detector, synonyms={})
    sizes = record_sizes(monkeypatch, LoadedHubDetector, fits)

    def shard():
        write_shard(pictures, WORDS, settings, folder := tmp_path / f"{len(sizes)}")
        return read_shard(folder)

    alone, found = alone_and_batched(shard)
    assert sizes == [1] * 6 + batched
    assert found.pairs.groupby("frame").height.first().tolist() == [160, 224, 160, 160, 160, 160]
    pd.testing.assert_frame_equal(found.detections, alone.detections, rtol=1e-4, atol=1e-4)
    pd.testing.assert_frame_equal(found.pairs, alone.pairs, rtol=1e-4, atol=1e-4)
    for name in ("features", "union"):  # to one step of half precision
        np.testing.assert_allclose(getattr(found, name), getattr(alone, name), 2**-10, 1e-4)


def test_a_long_video_is_tabulated_in_pieces(monkeypatch, tmp_path):
    frames = [Picture("clip", step + 1, scene(step)) for step in range(5)]
    settings = ProposalSettings(detector={"backend": "pixels"}, synonyms={})
    found = list(Proposer(settings, VOCABULARY, CPU)(frames))
    monkeypatch.setattr("boxless.detection.shard.FRAMES_A_TABLE", 2)
    write_proposals(found, tmp_path / "shard")
    _, pairs = frame_proposals.tabulate(found)
    assert pairs.frame.nunique() == 5
    pd.testing.assert_frame_equal(read_shard(tmp_path / "shard").pairs, pairs)


@pytest.fixture
def matcher(tmp_path):
    changes = {"model": str(save_tiny_grounding_dino(tmp_path / "model")), "short_side": 96}
    return Config.load().matcher("groundingdino").model_copy(update=changes)


def test_grounding_dinos_attention(matcher):
    attend = ClsAttention(matcher, CPU)
    asked = [(blocks(seed), ["cup.", "the cup."][: 1 + seed % 2]) for seed in range(3)]
    alone = [attend(*each) for each in asked]
    assert_told_apart([prompts[0] for prompts in alone])
    assert_close(attend.batch(asked), alone, atol=0)


def test_grounding_that_runs_out_of_memory_midway_lets_go_of_the_batch(matcher):
    attend, asked = ClsAttention(matcher, CPU), [(blocks(seed), ["cup."]) for seed in range(2)]
    alone, sizes, held = [attend(*each) for each in asked], [], []

    def watch(module, _, output):
        if type(module).__name__.endswith("ConvEncoder"):
            assert all(storage() is None for storage in held)
            held[:] = [weakref.ref(maps.untyped_storage()) for maps, _ in output]
            sizes.append(len(output[0][0]))
        elif type(module).__name__.endswith("DeformableLayer") and sizes[-1] > 1:
            raise torch.OutOfMemoryError

    with torch.nn.modules.module.register_module_forward_hook(watch):
        found = list(Batcher(attend.batch, 2)(asked))
    assert sizes == [2, 1, 1]
    assert_close(found, alone, rtol=0, atol=0)


@pytest.mark.parametrize(("fits", "passes"), [(4, [3, 1, 2]), (2, [1] * 6)])
def test_grounding_batches_the_frames_of_several_videos(
    fits, passes, matcher, pictures, alone_and_batched, monkeypatch
):
    candidates = pd.DataFrame(
        {"video": video, "frame": frame, "label": label, "subject": 0, "object": 1}
        | {"subject_class": "person", "object_class": name, "predicates": ["holding"]}
        | dict(zip(BOXES, [0, 0, 90, 90, 40, 20, 200, 150], strict=True))
        for frame, video in enumerate(VIDEOS, start=1)
        for label, name in enumerate(VOCABULARY.object_classes[:frame])
    )
    sizes = record_sizes(monkeypatch, ClsAttention, fits)
    work = partial(ground, candidates, pictures, VOCABULARY, matcher)
    (evidence, attention), batched = alone_and_batched(work)
    assert sizes == [1] * 6 + passes
    assert evidence.score.nunique() == len(candidates)
    pd.testing.assert_frame_equal(batched[0], evidence, rtol=0, atol=1e-4)
    assert batched[1].prompt.equals(attention.prompt)


@pytest.mark.parametrize(("fits", "passes"), [(4, [4, 2]), (3, [2, 2, 2])])
@pytest.mark.parametrize("model", ["dinov2", None])
def test_feature_maps(model, fits, passes, pictures, tmp_path, monkeypatch):
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "image_size": 28}
    Dinov2Model(Dinov2Config(**sizes)).save_pretrained(tmp_path / "dinov2")
    backbone, batches = load_backbone(model and str(tmp_path / model)), []

    def describe(rgbs):
        if len(rgbs) > fits:
            raise torch.OutOfMemoryError
        batches.append(rgbs)
        return backbone.describe_batch(rgbs, 56)

    monkeypatch.setenv(SIZE_VARIABLE, "4")
    found = list(in_batches(describe, pictures.path))
    assert list(map(len, batches)) == passes
    assert_told_apart(found)
    assert_close(found, [backbone.describe(rgb, 56) for batch in batches for rgb in batch])


def test_prediction_with_a_plug_in_that_takes_batches(alone_and_batched, tmp_path, monkeypatch):
    model, video = save_untrained(tmp_path / "model"), tmp_path / "a.mp4"
    write_video(video, map(scene, range(6)))
    monkeypatch.setattr(ColourFinder, "batch", lambda self, all_: list(map(self, all_)), False)
    sizes = record_sizes(monkeypatch, ColourFinder)
    alone, batched = alone_and_batched(lambda: list(boxless.Predictor(model).predict(video, 0)))
    assert sizes == [1] * 6 + [4, 2]
    assert batched == alone
    assert len({graph.time for graph in batched if graph.triplets}) == 6
