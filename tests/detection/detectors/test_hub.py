import json
import shutil

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import load_file, save_file
from tiny_detectors import hub_settings, save_tiny_detector, vocabulary_of
from torchvision.ops import box_iou, roi_align
from transformers import AutoModelForObjectDetection, BertConfig, DetrConfig, ResNetConfig
from transformers.models.detr.modeling_detr import replace_batch_norm

from boxless.core.errors import BoxlessError
from boxless.core.requirements import RequiredModel
from boxless.data.media.pictures import read_picture
from boxless.detection.detector import Picture
from boxless.detection.folding import fold_frozen_norms
from boxless.detection.pooling import pool_regions

CPU = torch.device("cpu")
PICTURE = Picture("clip", 1, np.random.default_rng(0).integers(0, 256, (90, 120, 3), np.uint8))
VOCABULARY = vocabulary_of(["person", "cup/glass/bottle", "sofa/couch"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_tiny_detector(tmp_path_factory.mktemp("detector"), "conditional_detr")


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def detect(folder, picture=PICTURE, vocabulary=VOCABULARY, **changes):
    return hub_settings(folder, **changes).load(vocabulary, CPU)(picture)


@pytest.mark.parametrize("grid", [1, 2, 7])
def test_pooling_equals_roi_align(grid):
    random = torch.Generator().manual_seed(0)
    feature_map = torch.randn(5, 9, 13, generator=random)
    boxes = torch.rand(30, 2, 2, generator=random).sort(1).values.flatten(1)
    boxes[0] = torch.tensor([0, 0, 1, 1])
    in_cells = boxes * torch.tensor([13, 9, 13, 9])
    expected = roi_align(feature_map[None], [in_cells], grid, aligned=True)
    torch.testing.assert_close(pool_regions(feature_map, boxes, grid), expected)


@torch.no_grad()
def test_folding_removes_a_timm_resnets_norms_and_keeps_its_output():
    torch.manual_seed(0)
    network = timm.create_model("resnet10t", features_only=True, channels=(8, 8, 8, 8)).eval()
    replace_batch_norm(network)
    for buffer in network.buffers():
        buffer.uniform_(0.5, 1.5)
    pixels = torch.randn(1, 3, 64, 64)
    expected = network(pixels)
    fold_frozen_norms(network)
    torch.testing.assert_close(network(pixels), expected)
    norms = [name for name, module in network.named_modules() if "Frozen" in type(module).__name__]
    assert not [name for name in norms if name.startswith("layer")]


def test_without_fast_layers_the_librarys_norms_stay_and_agree(folder):
    def norms(model):
        return [name for name, part in model.named_modules() if "BatchNorm" in type(part).__name__]

    fast, plain = (
        hub_settings(folder, fast_layers=choice).load(VOCABULARY, CPU) for choice in (True, False)
    )
    library = AutoModelForObjectDetection.from_pretrained(folder)
    assert list(map(type, plain.family.model.modules())) == list(map(type, library.modules()))
    torch.testing.assert_close(
        plain.family.model.state_dict(), library.state_dict(), rtol=0, atol=0
    )
    assert len(norms(fast.family.model)) < len(norms(library))

    found, expected = fast(PICTURE), plain(PICTURE)
    assert found.labels == expected.labels
    for field in ("boxes_xyxy", "confidences", "features"):
        ours, theirs = getattr(found, field), getattr(expected, field)
        torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)


def test_the_threshold_and_the_limit_keep_the_most_confident(folder):
    scores = detect(folder).confidences
    assert torch.equal(detect(folder, max_detections=3).confidences, scores[:3])
    assert torch.equal(detect(folder, score_threshold=scores[4:6].mean()).confidences, scores[:5])


def test_duplicates_are_suppressed_within_a_label_only(folder):
    def worst_overlaps(found):
        overlap = box_iou(found.boxes_xyxy, found.boxes_xyxy).fill_diagonal_(0)
        same = torch.from_numpy(np.equal.outer(found.labels, found.labels))
        return (overlap * same).max(), (overlap * ~same).max()

    assert worst_overlaps(detect(folder))[0] > 0.3
    within, across = worst_overlaps(detect(folder, nms_iou=0.3))
    assert within <= 0.3 < across


def test_no_detection_is_well_shaped(folder):
    found = detect(folder, score_threshold=1)
    assert (found.boxes_xyxy.shape, found.features.shape) == ((0, 4), (0, 40 + 32))


def test_a_picture_three_pixels_high_is_not_read_as_channels(folder):
    boxes = detect(folder, Picture("clip", 1, PICTURE.rgb[:3, :12])).boxes_xyxy
    assert len(boxes)
    assert (boxes <= torch.tensor([12, 3, 12, 3])).all()


def test_a_sliver_is_refused_by_name(folder):
    with pytest.raises(BoxlessError, match="Frame 1 of clip has 120 × 1 pixels"):
        detect(folder, Picture("clip", 1, PICTURE.rgb[:1]))


def test_categories_that_coco_never_annotated_are_not_labels(tmp_path):
    names = {index: f"thing {index}" for index in range(91)}
    names |= {0: "N/A", 1: "person", 45: "plate", 51: "bowl", 68: "window", 90: "toothbrush"}
    DetrConfig(id2label=names, backbone_config=ResNetConfig()).save_pretrained(tmp_path)
    found = hub_settings(tmp_path).reached_classes(vocabulary_of(["person", "dish", "window"]), {})
    assert found == {"person": ("person",), "bowl": ("dish",)}


def test_a_prompted_detector_answers_in_the_datasets_own_classes(tmp_path):
    settings = hub_settings(save_tiny_detector(tmp_path, "owlvit"))
    vocabulary = vocabulary_of(["person", "book", "paper/notebook", "chair", "sofa"])
    expected = {name: (name,) for name in vocabulary.classes} | {"chair": ("chair", "sofa")}
    assert settings.reached_classes(vocabulary, {"sofa": ["chair"]}) == expected


@pytest.mark.parametrize("kind", ["owlvit", "grounding-dino"])
def test_prompts_that_cannot_be_made_are_refused(kind, tmp_path):
    save_tiny_detector(tmp_path, kind)
    settings = hub_settings(tmp_path)
    (model,) = settings.requirements("detectors.open")
    model.check()
    with pytest.raises(BoxlessError, match=r"class 'very very .* at most"):
        settings.reached_classes(vocabulary_of(["person", "very " * 70]), {})
    for path in tmp_path.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(BoxlessError, match="tokenizer"):
        model.check()
    with pytest.raises(BoxlessError, match="tokenizer"):
        detect(tmp_path)


def test_an_unsupported_model_is_named_with_the_alternatives(tmp_path):
    with pytest.raises(BoxlessError, match=r"has no config\.json"):
        hub_settings(tmp_path).reached_classes(VOCABULARY, {})
    BertConfig().save_pretrained(tmp_path)
    with pytest.raises(BoxlessError, match=r"type 'bert'.*rt_detr"):
        hub_settings(tmp_path).reached_classes(VOCABULARY, {})


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "preprocessor_config.json"])
def test_a_truncated_file_is_a_message(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    with pytest.raises(BoxlessError, match="could not be loaded"):
        detect(copy)


def test_a_checkpoint_without_its_head_is_refused(copy):
    tensors = load_file(copy / "model.safetensors")
    body = {name: tensor for name, tensor in tensors.items() if "classifier" not in name}
    save_file(body, copy / "model.safetensors")
    with pytest.raises(BoxlessError, match=r"lacks 2 .* class_labels_classifier"):
        detect(copy)


@pytest.mark.hub
def test_the_real_detr_finds_what_is_annotated(shared):
    name = "facebook/detr-resnet-50"
    try:
        RequiredModel(name, "model").check()
    except BoxlessError as error:
        pytest.skip(str(error))
    data = json.loads((shared / "data/v-coco/instances_vcoco_trainval.json").read_bytes())
    classes = data["objects"][1:]
    mapped = hub_settings(name).reached_classes(vocabulary_of(classes), {})
    assert mapped == {label: (label,) for label in classes}

    truth = data["annotations"][0]
    (path,) = (shared / "data/v-coco/images").rglob(truth["file_name"])
    picture = Picture("photo", 1, read_picture(path))
    found = detect(name, picture, short_side=320, score_threshold=0.5)
    people = found.boxes_xyxy[[label == "person" for label in found.labels]]
    assert box_iou(people, torch.tensor(truth["boxes_h"][:1])).max() > 0.7
    assert found.features.shape[1] == 2048 + 256
