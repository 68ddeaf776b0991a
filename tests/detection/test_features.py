"""Features of boxes that are already chosen: a backbone's, or their detector's."""

import logging

import numpy as np
import pandas as pd
import pytest
import torch
from kept_work import read_shard, write_shard
from tiny_detectors import seeded_backbone
from tiny_models import VOCABULARY, scene

from boxless.config.configuration import Config
from boxless.data.media.pictures import write_picture
from boxless.detection.cache import read_detections, read_pairs
from boxless.detection.features import Features
from boxless.detection.frame_proposals import boxes_by_frame
from boxless.detection.pooling import features_of_nearest
from boxless.storage.kept import KEPT
from boxless.tables import PICTURES

OWN = Config.load().proposals("demo", "pixels")


@pytest.fixture
def pictures(tmp_path):
    paths = [tmp_path / f"{step}.png" for step in range(3)]
    for step, path in enumerate(paths):
        write_picture(scene(step), path)
    rows = {"video": ["a", "a", "b"], "frame": [1, 2, 1], "path": map(str, paths)}
    return PICTURES.from_rows(pd.DataFrame(rows).to_dict("records"))


@pytest.fixture
def given(pictures, tmp_path):
    write_shard(pictures, VOCABULARY, OWN, tmp_path / "own")
    return boxes_by_frame(read_detections([tmp_path / "own"]), read_pairs([tmp_path / "own"]))


def described(pictures, given, settings, folder):
    source = settings.feature_source
    write_shard(pictures, VOCABULARY, source, folder, folder.with_name(KEPT), given)
    return read_shard(folder)


def assert_same(ours, theirs):
    for own, other in zip(vars(ours).values(), vars(theirs).values(), strict=True):
        assert len(own) > 0
        np.testing.assert_array_equal(own, other)


def test_describing_later_equals_describing_at_once(pictures, given, tmp_path):
    settings = OWN.described_by(Features(model=seeded_backbone(tmp_path / "net"), short_side=64))
    write_shard(pictures, VOCABULARY, settings, tmp_path / "at_once")
    later = described(pictures, given, settings, tmp_path / "later")
    assert_same(later, read_shard(tmp_path / "at_once"))
    assert later.features.shape[1] == later.union.shape[1] != 108
    # A frame's four detections have three boxes, since the book is also a notebook.
    assert [len(np.unique(frame, axis=0)) for frame in np.split(later.features, 3)] == [3, 3, 3]


def test_a_detector_describes_its_own_boxes_as_it_did(pictures, given, tmp_path):
    again = described(pictures, given, OWN, tmp_path / "again")
    assert_same(again, read_shard(tmp_path / "own"))


def test_only_frames_whose_boxes_changed_are_described_again(pictures, given, tmp_path, caplog):
    before = np.array(described(pictures, given, OWN, tmp_path / "shard").features)
    moved = given | {"a/2": given["a/2"]._replace(boxes_xyxy=given["a/2"].boxes_xyxy + 200)}
    with caplog.at_level(logging.INFO, "boxless"):
        after = described(pictures, moved, OWN, tmp_path / "shard").features
    assert "Computed 1 and reused 2." in caplog.text
    assert (before != after).any(axis=1).tolist() == [False] * 4 + [True] * 4 + [False] * 4


def test_a_box_borrows_the_features_of_the_one_that_overlaps_it_most():
    known, features = torch.tensor([[0.0, 0, 10, 10], [4, 0, 14, 10]]), torch.tensor([[1.0], [2]])
    boxes = torch.tensor([[5.0, 0, 15, 10], [1, 0, 9, 10], [50, 50, 60, 60]])
    assert features_of_nearest(known, features, boxes).tolist() == [[2], [1], [0]]
    assert features_of_nearest(known[:0], features[:0], boxes).tolist() == [[0]] * 3


def test_detectors_that_differ_only_in_features_share_their_boxes():
    detectors = {
        "looking": {"backend": "hub", "features": "a/b"},
        "larger": {"backend": "hub", "features": "a/b", "short_side": 900},
    }
    experiments = {f"on_{n}": {"extends": "sttran_full", "detector": n} for n in detectors}
    config = Config.load(overrides={"detectors": detectors, "experiments": experiments})
    used = [config.experiment("vcoco", name) for name in experiments]
    assert [each.detector for each in used] == ["detr", "larger"]
    assert {each.features.model for each in used} == {"a/b"}
