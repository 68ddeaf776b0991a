"""Proposals and their cache, on a detector whose features tell where they came from."""

import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from kept_work import write_shard
from tiny_detectors import vocabulary_of

from boxless.config.configuration import Config
from boxless.core.boxes import enclosing, object_boxes, subject_boxes
from boxless.core.components import BUILT_IN
from boxless.core.errors import BoxlessError
from boxless.data.media.pictures import write_picture
from boxless.detection.cache import ProposalCache, read_detections, read_pairs
from boxless.detection.detector import Detections, Detector, Picture, ProposalSettings
from boxless.detection.detectors.pixels import PixelDetector
from boxless.detection.frame_proposals import tabulate
from boxless.detection.proposals import Proposer
from boxless.storage import parquet
from boxless.tables import DETECTIONS, PAIR_KEY, PAIRS, PICTURES

CPU = torch.device("cpu")
CLASSES = ["person", "book", "paper/notebook", "cup"]
VOCABULARY = vocabulary_of(CLASSES, max_subjects=2)
SCENE = {"cup": 0.5, "man": 0.6, "zebra": 0.95, "book": 0.7, "woman": 0.9, "boy": 0.3}


def detect(picture):
    """As much of SCENE as the first pixel says. Every feature is the box that it describes."""
    count = int(picture.rgb[0, 0, 0])
    corner = torch.arange(count)[:, None] * torch.tensor([3.0, -2.0]) + 20 + picture.frame
    boxes = torch.cat([corner, corner + 10 + count], dim=1)
    return Detections(
        boxes_xyxy=boxes,
        confidences=torch.tensor(list(SCENE.values()))[:count],
        labels=list(SCENE)[:count],
        features=boxes,
        pool=lambda regions, grid: regions[:, :, None, None].expand(-1, -1, grid, grid),
    )


@pytest.fixture(autouse=True)
def scripted_backend(monkeypatch):
    monkeypatch.setattr(PixelDetector, "labels", lambda *_: list(SCENE))
    monkeypatch.setattr(PixelDetector, "load", lambda *_: detect)
    monkeypatch.setattr("boxless.detection.proposals.UNIONS_AT_ONCE", 4)
    monkeypatch.setattr(parquet, "PARTS_A_ROW_GROUP", 2)


def settings(grid=2):
    return ProposalSettings(detector={"backend": "pixels", "union_grid": grid}, synonyms={})


def showing(count):
    return np.full((48, 64, 3), count, np.uint8)


def propose(vocabulary=VOCABULARY, count=6, frame=1):
    proposer = Proposer(settings(), vocabulary, CPU)
    (found,) = proposer([Picture("clip", frame, showing(count))])
    detections, pairs = tabulate([found])
    return SimpleNamespace(**found._asdict(), detections=detections, pairs=pairs)


@pytest.fixture
def pictures(tmp_path):
    rows = []
    for index, count in enumerate([6, 0, 4, 1, 5, 2, 6]):
        path = tmp_path / f"{index}.png"
        write_picture(showing(count), path)
        rows.append({"video": "bca"[index % 3], "frame": 12 - index, "path": str(path)})
    return PICTURES.from_rows(rows)


def write_cache(pictures, root, shards=1, grid=2):
    folders = [root / f"shard_{index}" for index in range(shards)]
    for index, folder in enumerate(folders):
        write_shard(pictures[index::shards], VOCABULARY, settings(grid), folder)
    return folders


def test_detections_are_mapped_repeated_and_ranked():
    found = propose().detections
    assert list(found["detection"]) == list(range(6))
    assert list(found["detector_label"]) == ["woman", "book", "book", "man", "cup", "boy"]
    assert list(found["class_name"]) == [*CLASSES[:3], "person", "cup", "person"]


@pytest.mark.parametrize(
    ("objects", "max_subjects", "expected"),
    [
        (CLASSES[1:], 1, {0: [1, 2, 4]}),
        (CLASSES[1:], 2, {0: [1, 2, 4], 3: [1, 2, 4]}),
        (["person", "cup"], 1, {0: [3, 4, 5]}),
        (["person", "cup"], 9, {0: [3, 4, 5], 3: [0, 4, 5], 5: [0, 3, 4]}),
    ],
)
def test_the_most_confident_subjects_pair_with_every_other_object(objects, max_subjects, expected):
    pairs = propose(vocabulary_of(CLASSES, objects, max_subjects)).pairs
    assert pairs.groupby("subject")["object"].agg(list).to_dict() == expected
    assert set(zip(pairs["width"], pairs["height"], strict=True)) == {(64, 48)}


@pytest.mark.parametrize("count", [0, 1])
def test_a_frame_without_pairs_is_well_shaped(count):
    found = propose(count=count)
    assert (found.features.shape, found.union.shape) == ((count, 4), (0, 4, 2, 2))
    pd.testing.assert_frame_equal(found.pairs, PAIRS.from_rows())
    assert found.detections.dtypes.equals(DETECTIONS.from_rows().dtypes)


def test_features_beyond_half_precision_stay_finite():
    found = propose(count=2, frame=100_000)
    assert found.features.min() == found.union.max() == np.finfo(np.float16).max


def test_classes_out_of_reach_are_named(caplog):
    propose(vocabulary_of(["person", "cup", "broom"]))
    assert caplog.messages == ["The detector can never propose: broom."]
    with pytest.raises(BoxlessError, match=r"never propose: broom\. That is every object class"):
        propose(vocabulary_of(["person", "broom"]))


@pytest.mark.parametrize("shards", [1, 3, 9])
def test_any_number_of_shards_gives_each_pair_its_own_features(pictures, tmp_path, shards):
    whole = write_cache(pictures, tmp_path / "whole")
    folders = write_cache(pictures, tmp_path / "parts", shards)
    cache = ProposalCache(folders)
    pd.testing.assert_frame_equal(read_detections(folders), read_detections(whole))
    pd.testing.assert_frame_equal(cache.pairs, read_pairs(whole))
    pd.testing.assert_frame_equal(cache.pairs, cache.pairs.sort_values(PAIR_KEY, ignore_index=True))
    assert (len(cache.pairs), cache.feature_width, cache.union_shape) == (22, 4, (4, 2, 2))

    rows = np.random.default_rng(0).integers(0, len(cache.pairs), 100)
    found = cache.features(rows)
    subjects, objects = subject_boxes(cache.pairs)[rows], object_boxes(cache.pairs)[rows]
    np.testing.assert_array_equal(found.subject, subjects)
    np.testing.assert_array_equal(found.object, objects)
    np.testing.assert_array_equal(found.union[:, :, 1, 0], enclosing(subjects, objects))
    assert {array.dtype for array in found} == {np.dtype(np.float16)}
    assert cache.features(rows[:0]).union.shape == (0, 4, 2, 2)


def test_a_grid_of_zero_stores_no_unions(pictures, tmp_path):
    cache = ProposalCache(write_cache(pictures, tmp_path, grid=0))
    assert cache.union_shape is None
    assert cache.features(np.arange(3)).union is None


def test_a_cache_without_pairs_is_well_shaped(pictures, tmp_path):
    assert ProposalCache(write_cache(pictures[:0], tmp_path)).pairs.empty
    cache = ProposalCache(write_cache(pictures[1:2], tmp_path))
    assert cache.features(np.arange(0)).subject.shape == (0, 4)


def test_a_failed_shard_leaves_nothing(pictures, tmp_path):
    (tmp_path / "5.png").write_text("not a picture")
    with pytest.raises(BoxlessError, match=r"5\.png"):
        write_cache(pictures, tmp_path / "cache")
    assert list(tmp_path.glob("cache/*")) == []


def test_a_damaged_or_newer_shard_is_refused(pictures, tmp_path):
    (folder,) = write_cache(pictures, tmp_path)
    (folder / "union.f16").write_bytes(b"cut short")
    with pytest.raises(BoxlessError, match=r"union\.f16 is missing or damaged"):
        ProposalCache([folder])
    (folder / "shard.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(BoxlessError, match="format version 99"):
        ProposalCache([folder])


@pytest.mark.parametrize(("start", "grid"), [(3, 1), (3, 0), (2, 2)])
def test_shards_of_different_runs_are_refused(pictures, tmp_path, start, grid):
    first = write_cache(pictures[:3], tmp_path / "first")
    second = write_cache(pictures[start:], tmp_path / "second", grid=grid)
    with pytest.raises(BoxlessError, match="different runs"):
        ProposalCache(first + second)


def test_the_registry_gives_back_ends_by_name():
    kinds = {name: Detector.named(name) for name in BUILT_IN["detectors"]}
    expected = ["boxes", "hub", "imported", "learned", "located", "open", "pixels", "vinvl"]
    assert [kind.name for kind in kinds.values()] == expected
    assert kinds.pop("learned").load_for is not Detector.load_for
    assert all(kind.load is not Detector.load for kind in kinds.values())
    with pytest.raises(BoxlessError, match="Did you mean 'vinvl'"):
        Config.load(overrides={"detectors": {"mine": {"backend": "vinlv"}}})


def test_reading_the_cache_imports_no_torch():
    names = ["detection.cache", "detection.kept_proposals", *BUILT_IN["detectors"].values()]
    modules = ", ".join(f"boxless.{name}" for name in names)
    program = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
