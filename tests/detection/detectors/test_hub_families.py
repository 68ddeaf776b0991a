"""Every supported architecture, against the library's own forward pass and post-processing."""

from functools import cache

import numpy as np
import pytest
import torch
from tiny_detectors import (
    CLOSED_SET,
    GROUNDING_DINOS,
    LABELS,
    OWLS,
    hub_settings,
    save_tiny_detector,
    vocabulary_of,
)
from torchvision.ops import box_area, clip_boxes_to_image
from transformers import (
    AutoImageProcessor,
    AutoModelForObjectDetection,
    AutoModelForZeroShotObjectDetection,
    AutoProcessor,
)

from boxless.detection.detector import Picture
from boxless.detection.detectors.hub.families import FAMILIES

pytestmark = pytest.mark.long

CPU = torch.device("cpu")
HEIGHT, WIDTH = 160, 300
RGB = np.random.default_rng(0).integers(0, 256, (5, 10, 3), np.uint8).repeat(32, 0).repeat(30, 1)
PICTURE = Picture("clip", 1, RGB)
RESIZED = {"size": {"shortest_edge": 192, "longest_edge": 320}}
VOCABULARY = vocabulary_of(["person", "cup/glass", "arm_chair"])
PHRASES = {"person": "person", "cup": "cup/glass", "glass": "cup/glass", "arm chair": "arm_chair"}


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    return cache(lambda kind: save_tiny_detector(tmp_path_factory.mktemp(kind), kind))


@pytest.fixture(scope="module")
def detector_of(folder_of):
    return cache(lambda kind: hub_settings(folder_of(kind)).load(VOCABULARY, CPU))


def assert_same(found, boxes, scores, labels):
    boxes = clip_boxes_to_image(boxes, (HEIGHT, WIDTH))
    visible = [i for i in range(len(boxes)) if box_area(boxes)[i] > 0]
    assert len(found.labels) == len(visible) > 1
    assert (found.confidences.diff() <= 0).all()
    # Near ties may swap places, so each expected detection is looked for among all of ours.
    for i in visible:
        same_box = (found.boxes_xyxy - boxes[i]).abs().amax(1) < 0.05
        same_score = (found.confidences - scores[i]).abs() < 1e-4
        assert labels[i] in np.array(found.labels)[(same_box & same_score).numpy()]


@pytest.mark.parametrize("kind", CLOSED_SET)
@torch.no_grad()
def test_closed_set_detections_are_the_librarys(kind, folder_of, detector_of):
    processor = AutoImageProcessor.from_pretrained(folder_of(kind))
    resizing = RESIZED if processor.size.shortest_edge else {}
    inputs = processor(RGB, return_tensors="pt", **resizing)
    output = AutoModelForObjectDetection.from_pretrained(folder_of(kind))(inputs["pixel_values"])
    (expected,) = processor.post_process_object_detection(output, 0, [(HEIGHT, WIDTH)])

    # Some post-processors stop at as many detections as there are queries.
    found = detector_of(kind)(PICTURE)
    if len(found.labels) > len(expected["scores"]):
        settings = hub_settings(folder_of(kind), score_threshold=expected["scores"].min() - 1e-6)
        found = settings.load(VOCABULARY, CPU)(PICTURE)
    labels = [LABELS[index] for index in expected["labels"]]
    assert_same(found, expected["boxes"], expected["scores"], labels)


@pytest.mark.parametrize("kind", OWLS)
@torch.no_grad()
def test_owl_detections_are_the_librarys(kind, folder_of, detector_of):
    processor = AutoProcessor.from_pretrained(folder_of(kind))
    texts = [f"a photo of a {phrase}" for phrase in PHRASES]
    inputs = processor(images=RGB, text=[texts], return_tensors="pt")
    output = AutoModelForZeroShotObjectDetection.from_pretrained(folder_of(kind))(**inputs)
    (expected,) = processor.post_process_grounded_object_detection(output, 0, [(HEIGHT, WIDTH)])

    labels = [list(PHRASES.values())[index] for index in expected["labels"]]
    assert_same(detector_of(kind)(PICTURE), expected["boxes"], expected["scores"], labels)


@pytest.mark.parametrize("kind", GROUNDING_DINOS)
@torch.no_grad()
def test_grounding_dino_detections_are_the_librarys(kind, folder_of, detector_of):
    processor = AutoProcessor.from_pretrained(folder_of(kind))
    inputs = processor(images=RGB, text=[list(PHRASES)], return_tensors="pt", **RESIZED)
    output = AutoModelForZeroShotObjectDetection.from_pretrained(folder_of(kind))(**inputs)
    # Training never lets a delimiter win, but these weights are untrained.
    ids = inputs["input_ids"][0]
    stops = ids == processor.tokenizer.convert_tokens_to_ids(".")
    output.logits[0, :, [0, *stops.nonzero().flatten().tolist(), len(ids) - 1]] = -torch.inf
    (expected,) = processor.post_process_grounded_object_detection(
        output, threshold=0, target_sizes=[(HEIGHT, WIDTH)]
    )

    phrases = stops.cumsum(0)[output.logits[0].argmax(1)]
    labels = [list(PHRASES.values())[index] for index in phrases]
    assert_same(detector_of(kind)(PICTURE), expected["boxes"], expected["scores"], labels)


def assert_local(detector):
    """Painting one of six tiles changes the feature pooled from that tile the most."""
    tiles = torch.tensor([[x, y, x + 100, y + 80] for y in (0, 80) for x in (0, 100, 200)])
    grey = np.full_like(RGB, 128)
    before = detector(Picture("clip", 1, grey)).pool(tiles.float(), 1)
    for index in (1, 3, 5):
        x1, y1, x2, y2 = tiles[index].tolist()
        painted = grey.copy()
        painted[y1:y2, x1:x2] = (255, 0, 0)
        after = detector(Picture("clip", 1, painted)).pool(tiles.float(), 1)
        assert (after - before).flatten(1).norm(dim=1).argmax() == index


@pytest.mark.parametrize("kind", FAMILIES)
def test_pooled_features_come_from_the_right_place(kind, detector_of):
    assert_local(detector_of(kind))


@pytest.mark.parametrize("kind", FAMILIES)
def test_a_box_feature_is_its_pooled_region_then_its_query_state(kind, detector_of):
    found = detector_of(kind)(PICTURE)
    pooled = found.pool(found.boxes_xyxy, 1).flatten(1)
    torch.testing.assert_close(found.features[:, : pooled.shape[1]], pooled)
    assert found.features.shape[1] - pooled.shape[1] in (32, 64)
    assert found.pool(torch.zeros(0, 4), 2).shape == (0, pooled.shape[1], 2, 2)


def test_padding_is_not_taken_for_picture(tmp_path):
    folder = save_tiny_detector(tmp_path, "detr")
    processor = AutoImageProcessor.from_pretrained(
        folder, size={"max_height": 300, "max_width": 300}, pad_size={"height": 320, "width": 480}
    )
    processor.save_pretrained(folder)
    detector = hub_settings(folder).load(VOCABULARY, CPU)
    assert_local(detector)

    # The library trains such a model on boxes in fractions of the padded input.
    with torch.no_grad():
        model = AutoModelForObjectDetection.from_pretrained(folder)
        output = model(**processor(RGB, return_tensors="pt"))
    (expected,) = processor.post_process_object_detection(output, 0, [(320, 480)])
    labels = [LABELS[index] for index in expected["labels"]]
    assert_same(detector(PICTURE), expected["boxes"], expected["scores"], labels)


def test_classes_beyond_one_prompt_get_passes_of_their_own(folder_of):
    # Each name fills over half of the 256 tokens, since the tiny tokenizer spells it out.
    first, second = "ab " * 70, "cd " * 70
    settings = hub_settings(folder_of("grounding-dino"))

    def detect(*classes):
        found = settings.load(vocabulary_of(classes), CPU)(PICTURE)
        return set(zip(found.labels, map(tuple, found.boxes_xyxy.tolist()), strict=True))

    together = detect(first, second)
    assert {label for label, _ in together} == {first, second}
    assert together == detect(first) | detect(second)


@pytest.mark.parametrize("kind", FAMILIES)
def test_bfloat16_stays_near_float32(kind, folder_of, detector_of):
    exact = detector_of(kind)(PICTURE)
    rough = hub_settings(folder_of(kind), precision="bfloat16").load(VOCABULARY, CPU)(PICTURE)
    expected = exact.pool(exact.boxes_xyxy, 1)
    assert 0 < (rough.pool(exact.boxes_xyxy, 1) - expected).norm() / expected.norm() < 0.1
    assert rough.boxes_xyxy.dtype == rough.features.dtype == torch.float32
