"""A hub model may change under its name. What was trained on it must not."""

import json
import shutil

import numpy as np
import pytest
import torch
from coloured_squares import CPU, FEATURES, save_tiny_siglip
from huggingface_hub import constants
from kept_work import ON_THE_CPU, write_shard
from safetensors.torch import load_file, save_file
from tiny_detectors import hub_settings, save_tiny_detector, seeded_backbone, vocabulary_of
from tiny_models import VOCABULARY, scene
from transformers import Dinov2Config, Dinov2Model

from boxless.config.configuration import Config
from boxless.core import requirements
from boxless.core.errors import BoxlessError
from boxless.core.hub import pinned, revision_of
from boxless.data.media.pictures import write_picture
from boxless.detection import kept_proposals
from boxless.detection.backbones import load_backbone
from boxless.detection.cache import read_detections, read_pairs
from boxless.detection.detector import Picture, ProposalSettings
from boxless.detection.features import Features
from boxless.detection.frame_proposals import boxes_by_frame
from boxless.detection.kept_proposals import frame_keys
from boxless.grounding.cls_attention import ClsAttention
from boxless.localization.describing import write_descriptions
from boxless.localization.learning.fast_rcnn import FastRcnn
from boxless.localization.located import LocatedDetector, load_locator
from boxless.localization.patches.detector import PatchDetector
from boxless.localization.settings import PatchSettings
from boxless.scene_graphs.models.storage import require_same_revisions, save_model
from boxless.scene_graphs.prediction.predictor import Predictor
from boxless.scene_graphs.settings import Blueprint
from boxless.storage.kept import Store
from boxless.tables import PICTURES

NAME, OLD, NEW = "lab/net", "1" * 40, "2" * 40
RGB = scene()


def save_dinov2(folder):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
    Dinov2Model(Dinov2Config(**sizes, patch_size=8, image_size=32)).save_pretrained(folder)


class CachedModel:
    """The model NAME in a cache of the hub."""

    def __init__(self, cache):
        self.folder = cache / "models--lab--net"
        self.old, self.new = (self.folder / "snapshots" / commit for commit in (OLD, NEW))
        self.old.mkdir(parents=True)
        (self.folder / "refs").mkdir()
        (self.folder / "refs/main").write_text(OLD)

    def update(self):
        """Main gets other weights."""
        weights = shutil.copytree(self.old, self.new) / "model.safetensors"
        changed = {key: tensor.roll(1) for key, tensor in load_file(weights).items()}
        save_file(changed, weights, {"format": "pt"})
        (self.folder / "refs/main").write_text(NEW)


@pytest.fixture
def cached(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    return CachedModel(tmp_path / "hub")


def test_the_innermost_pin_wins_and_then_the_caches_main(cached, tmp_path):
    with pinned({NAME: "a", "lab/other": "b", str(tmp_path): "c"}), pinned({NAME: NEW}):
        assert list(map(revision_of, [NAME, "lab/other", str(tmp_path)])) == [NEW, "b", None]
    assert list(map(revision_of, [NAME, "lab/other"])) == [OLD, None]


def pooled():
    return load_backbone(NAME).pooling(RGB, 32)(torch.tensor([[0.0, 0, 40, 40]]), 1)


def detected():
    detector = hub_settings(NAME).load(vocabulary_of(["person", "cup"]), CPU)
    return detector(Picture("clip", 1, RGB)).features[:1]


def grounded():
    sizes = {"model": NAME, "short_side": 128, "long_side": 192}
    matcher = Config.load().matcher("groundingdino").model_copy(update=sizes)
    return torch.tensor(ClsAttention(matcher, CPU)(RGB, ["cup."])[0][0])


@pytest.mark.parametrize(
    ("save", "answer"),
    [
        (save_dinov2, pooled),
        (save_tiny_siglip, pooled),
        (seeded_backbone, pooled),
        (lambda folder: save_tiny_detector(folder, "owlvit"), detected),
        (lambda folder: save_tiny_detector(folder, "grounding-dino"), grounded),
    ],
    ids=["dinov2", "siglip", "timm", "detector", "matcher"],
)
def test_every_file_is_read_at_the_pinned_commit(save, answer, cached):
    save(cached.old)
    before = answer()
    cached.update()
    assert not torch.equal(answer(), before)
    shutil.rmtree(cached.new)
    with pinned({NAME: OLD}):
        assert torch.equal(answer(), before)


def save_on_features(folder):
    config = Config.load()
    recipe = config.experiment("demo", "sttran_full").recipe(seed=0)
    blueprint = Blueprint(recipe=recipe, feature_width=16, union_channels=16, single_frames=False)
    proposals = config.proposals("demo", "pixels").described_by(Features(model=NAME, short_side=32))
    save_model(blueprint.network(VOCABULARY), proposals, folder)
    return proposals


def test_a_stored_model_answers_as_before_or_names_what_it_lacks(cached, tmp_path):
    def scores():
        (graph,) = Predictor(tmp_path / "model", "cpu").predict(tmp_path / "a.png")
        return [triplet.score for triplet in graph.triplets]

    save_dinov2(cached.old)
    save_on_features(tmp_path / "model")
    write_picture(RGB, tmp_path / "a.png")
    before = scores()
    cached.update()
    assert scores() == before

    shutil.rmtree(cached.old)
    with pytest.raises(BoxlessError, match=f"'{NAME}' .commit {OLD}.*HF_HUB_OFFLINE"):
        scores()

    file = tmp_path / "model/settings.json"  # as a release wrote it that recorded no commits
    settings = json.loads(file.read_text())
    del settings["revisions"]
    file.write_text(json.dumps(settings))
    assert scores() != before


def patch_detector():
    return PatchDetector(
        ["jar"], dict(FEATURES) | {"model": NAME, "precision": "float32"}, 16, (0, 0), 0
    )


def fast_rcnn():
    return FastRcnn({"model": NAME, "side": 64, "tuned_layers": 1}, 16, 8, ["jar"])


@pytest.mark.parametrize("make", [patch_detector, fast_rcnn])
def test_a_stored_detector_keeps_its_backbone(make, cached, tmp_path):
    def feature_map(network):
        return network.describe(RGB)[network.map_name]

    save_dinov2(cached.old)
    make().save(tmp_path / "detector")
    before = feature_map(make())
    cached.update()
    assert not np.array_equal(feature_map(make()), before)
    np.testing.assert_array_equal(feature_map(load_locator(tmp_path / "detector")), before)


def test_training_cannot_start_from_a_model_of_another_commit(cached, tmp_path):
    save_dinov2(cached.old)
    detector = save_on_features(tmp_path / "model").detector
    require_same_revisions(tmp_path / "model", detector)
    cached.update()
    with pytest.raises(BoxlessError, match=f"commit {NEW}.*revisions: {{{NAME}: '{OLD}'}}"):
        require_same_revisions(tmp_path / "model", detector)
    with pinned({NAME: OLD}):
        require_same_revisions(tmp_path / "model", detector)


def test_nor_from_one_whose_detector_learned_on_another_commit(cached, tmp_path):
    def learned(folder):
        patch_detector().save(folder)
        detector = Config.load().proposals("demo", "learned").detector
        return ProposalSettings(detector=detector, synonyms={}).with_learned(folder)

    save_dinov2(cached.old)
    recipe = Config.load().experiment("demo", "sttran_full").recipe(seed=0)
    blueprint = Blueprint(recipe=recipe, feature_width=16, union_channels=16, single_frames=False)
    save_model(blueprint.network(VOCABULARY), learned(tmp_path / "old"), tmp_path / "model")
    cached.update()
    with pytest.raises(BoxlessError, match=f"{NAME} at commit {OLD}"):
        require_same_revisions(tmp_path / "model", learned(tmp_path / "new").detector)


def keys_of_features(pictures, store, folder):
    proposals = Config.load().proposals("demo", "pixels")
    write_shard(pictures, VOCABULARY, proposals, folder / "own")
    given = boxes_by_frame(read_detections([folder / "own"]), read_pairs([folder / "own"]))
    source = proposals.described_by(Features(model=NAME, short_side=32)).feature_source
    kept_proposals.write_shard(
        pictures, VOCABULARY, source, ON_THE_CPU, folder / "shard", store, given=given
    )
    return store.keys


def keys_of_patches(pictures, store, folder):
    models = PatchSettings(**dict(FEATURES) | {"model": NAME}).requirements("")
    arrays = [{"looks": np.zeros(1)}]
    write_descriptions(
        pictures.assign(image="a"), lambda _: arrays, folder / "shard", store, models
    )
    return store.keys


def keys_of_a_stored_detector(pictures, store, folder):
    patch_detector().save(folder / "detector")
    settings = ProposalSettings(detector=LocatedDetector(folder=folder / "detector"), synonyms={})
    return frame_keys(pictures, vocabulary_of(["person", "jar"]), settings, store)


@pytest.mark.parametrize("keys_of", [keys_of_features, keys_of_patches, keys_of_a_stored_detector])
@pytest.mark.parametrize(("save", "is_kept"), [(save_dinov2, True), (save_tiny_siglip, False)])
def test_only_a_siglips_earlier_work_is_done_again(
    keys_of, save, is_kept, cached, tmp_path, monkeypatch
):
    save(cached.old)
    write_picture(RGB, tmp_path / "a.png")
    row = {"video": "a", "frame": 1, "path": str(tmp_path / "a.png")}
    pictures = PICTURES.from_rows([row])
    store = Store(tmp_path / "kept", "shard")
    now = keys_of(pictures, store, tmp_path / "now")
    monkeypatch.setattr(requirements, "MODEL_VERSIONS", {})
    assert (keys_of(pictures, store, tmp_path / "then") == now) == is_kept
