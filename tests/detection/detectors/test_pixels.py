import pickle

import av
import numpy as np
import pytest
import torch

from boxless.core.boxes import iou
from boxless.data.demo.dataset import render_dataset
from boxless.data.demo.palette import OBJECT_COLOURS
from boxless.data.formats.action_genome import VOCABULARY
from boxless.detection.detector import Picture
from boxless.detection.detectors.pixels import PixelDetector
from boxless.detection.detectors.pixels.colours import LABELS

BAG = np.array(OBJECT_COLOURS["bag"])


@pytest.fixture(scope="module")
def detect():
    detector = PixelDetector().load(VOCABULARY, torch.device("cpu"))
    return lambda rgb: detector(Picture("video", 1, rgb))


def blank():
    return np.full((90, 150, 3), 255, np.uint8)


def test_finds_the_annotated_boxes_among_many_in_the_compressed_videos(detect, tmp_path):
    render_dataset(tmp_path / "data", train_videos=6, test_videos=0, seed=3)
    annotations = tmp_path / "data/annotations"
    objects = pickle.loads((annotations / "object_bbox_and_relationship.pkl").read_bytes())
    people = pickle.loads((annotations / "person_bbox.pkl").read_bytes())
    for key in list(objects)[::2]:
        video, picture = key.split("/")
        with av.open(tmp_path / "data/videos" / video) as container:
            frame = list(container.decode(video=0))[int(picture.removesuffix(".png")) - 1]
        found = detect(frame.to_ndarray(format="rgb24"))
        assert found.labels.count("person") == 1
        assert len(found.labels) > 8
        truths = [("person", people[key]["bbox"][0])]
        for record in objects[key]:
            x, y, width, height = record["bbox"]
            truths.append((record["class"], np.array([x, y, x + width, y + height])))
        for name, box in truths:
            of_class = found.boxes_xyxy.numpy()[np.array(found.labels) == name]
            assert iou(box, of_class, inclusive=True).max() > 0.6


def test_each_label_reaches_its_class_and_the_users_synonyms():
    reached = PixelDetector().reached_classes(VOCABULARY, {"table": ["box"]})
    assert all(label in reached[label] for label in LABELS)
    assert "table" in reached["box"]


def test_boxes_are_exact_and_a_truer_colour_is_surer(detect):
    rgb = blank()
    rgb[10:40, 20:45], rgb[60:, 120:] = BAG, BAG + 12
    found = detect(rgb)
    assert found.labels == ["bag", "bag"]
    surest_first = found.boxes_xyxy[found.confidences.argsort(descending=True)]
    assert surest_first.tolist() == [[20, 10, 45, 40], [120, 60, 150, 90]]


def test_an_object_behind_a_thin_one_stays_whole(detect):
    rgb = blank()
    rgb[20:60, 20:80] = BAG
    rgb[5:85, 47:53] = OBJECT_COLOURS["broom"]
    found = detect(rgb)
    assert dict(zip(found.labels, found.boxes_xyxy.tolist(), strict=True)) == {
        "bag": [20, 20, 80, 60],
        "broom": [47, 5, 53, 85],
    }


def test_pooling_reads_the_pixels_under_each_box(detect):
    rgb = blank()
    rgb[:, :75] = BAG
    pooled = detect(rgb).pool(torch.tensor([[0.0, 0, 150, 90], [90, 0, 150, 90]]), 2)
    np.testing.assert_allclose(pooled[0, :3, 0, 0], BAG / 255, atol=1e-5)
    np.testing.assert_allclose(pooled[0, :3, :, 1], 1)
    np.testing.assert_allclose(pooled[1, :3], 1)


def test_an_empty_picture_gives_well_shaped_nothing(detect):
    found = detect(blank())
    assert found.boxes_xyxy.shape == (0, 4)
    assert found.confidences.shape == (0,)
    assert found.features.shape == (0, 108)
    assert found.pool(found.boxes_xyxy, 7).shape == (0, 12, 7, 7)
