import numpy as np
import pytest
import torch
from PIL import Image
from pla_folders import detector_settings, vocabulary_of
from tiny_vinvl import LABELS, tiny_vinvl_settings, write_label_map

from boxless.core.errors import BoxlessError
from boxless.detection.detector import Picture

VOCABULARY = vocabulary_of(("person", "chair", "food", "laptop", "phone/camera", "bag"))


@pytest.fixture
def settings(shared, tmp_path):
    return lambda **more: detector_settings("vinvl", **tiny_vinvl_settings(shared, tmp_path) | more)


@pytest.fixture
def picture(shared):
    return Picture("video", 1, np.array(Image.open(shared / "golden/vinvl/astronaut.png")))


def load(settings):
    return settings.load(VOCABULARY, torch.device("cpu"))


def test_the_small_network_finds_a_pair_in_a_photograph(settings, picture):
    reached = settings().reached_classes(VOCABULARY, {})
    found = load(settings())(picture)
    assert {name for label in found.labels for name in reached.get(label, ())} > {"person"}


def test_one_backbone_pass_serves_boxes_and_unions(settings, picture):
    detector, passes = load(settings()), []
    detector.network.backbone.register_forward_hook(lambda *_: passes.append(1))
    found = detector(picture)
    boxes = found.boxes_xyxy.repeat(8, 1)  # more than one chunk

    torch.testing.assert_close(found.pool(boxes, 7).mean((2, 3)), found.features.repeat(8, 1))
    assert found.pool(boxes[:0], 2).shape == (0, 192, 2, 2)
    assert len(passes) == 1


def test_tf32_is_off_inside_the_detector_only(settings, picture):
    detector, seen = load(settings()), set()
    for part in (detector.network.backbone, detector.network.box_head.feature_extractor):
        part.register_forward_hook(lambda *_: seen.add(torch.backends.cudnn.conv.fp32_precision))
    found = detector(picture)
    found.pool(found.boxes_xyxy, 1)
    assert seen == {"ieee"}
    assert torch.backends.cudnn.allow_tf32


def test_bfloat16_stays_near_float32(settings, picture):
    exact, rough = (load(settings(precision=name))(picture) for name in ("float32", "bfloat16"))
    features = rough.pool(exact.boxes_xyxy, 1).flatten(1)
    assert 1e-5 < (features - exact.features).norm() / exact.features.norm() < 0.05
    assert rough.boxes_xyxy.dtype == rough.confidences.dtype == features.dtype == torch.float32


def test_no_detections_keep_their_shapes(settings, picture):
    found = load(settings(score_threshold=1, min_detections=0))(picture)
    assert (found.boxes_xyxy.shape, found.features.shape, found.labels) == ((0, 4), (0, 192), [])


def test_a_label_map_of_another_network_is_refused(settings, tmp_path):
    label_map = write_label_map(tmp_path / "short.json", LABELS[:5])
    with pytest.raises(BoxlessError, match="names 5 labels, and the network has 20"):
        load(settings(label_map=label_map))


@pytest.mark.parametrize(
    ("architecture", "message"),
    [({"group": 8}, "Did you mean 'groups'"), ({"groups": 0}, "architecture.groups: .*greater")],
)
def test_a_wrong_architecture_is_named(settings, architecture, message):
    with pytest.raises(BoxlessError, match=message):
        load(settings(architecture=architecture))
