"""A detector that sees a video's frames in order, and whose features tell what it has seen."""

import numpy as np
import pandas as pd
import pytest
import torch
from kept_work import read_shard, write_shard
from tiny_detectors import vocabulary_of

from boxless.core.errors import BoxlessError
from boxless.data.media.pictures import write_picture
from boxless.detection.detector import Detections, Picture, ProposalSettings, RunDetector
from boxless.detection.detectors.pixels import PixelDetector
from boxless.detection.frame_proposals import boxes_by_frame
from boxless.detection.proposals import Proposer
from boxless.tables import PICTURES

WORDS = vocabulary_of(["person", "book"])
SETTINGS = ProposalSettings(detector={"backend": "pixels"}, synonyms={})
BOXES = torch.tensor([[0.0, 0, 4, 4], [4, 4, 8, 8]])
SHADES = {("a", 1): 1, ("a", 2): 2, ("a", 3): 4, ("a", 11): 8, ("a", 12): 16, ("b", 13): 32}


class Summing(RunDetector):
    """Its feature is the sum of the run's shades so far."""

    def __init__(self):
        self.runs = []

    def detect_run(self, pictures):
        total = 0
        self.runs.append([])
        for picture in pictures:
            self.runs[-1].append(picture.frame)
            total += float(picture.rgb[0, 0, 0])
            yield Detections(BOXES, torch.ones(2), ["person", "book"], torch.full((2, 1), total))


@pytest.fixture(autouse=True)
def detector(monkeypatch):
    loaded = Summing()
    monkeypatch.setattr(PixelDetector, "load", lambda *_: loaded)
    monkeypatch.setattr(PixelDetector, "labels", lambda *_: WORDS.classes)
    monkeypatch.setattr(PixelDetector, "run_of", lambda _, frame: frame // 10)
    return loaded


def grey(shade):
    return np.full((8, 8, 3), shade, np.uint8)


def sums(shades, folder, given=None):
    rows = []
    for (video, frame), shade in reversed(shades.items()):
        write_picture(grey(shade), path := folder / f"{video}{frame}.png")
        rows.append({"video": video, "frame": frame, "path": str(path)})
    write_shard(PICTURES.from_rows(rows), WORDS, SETTINGS, folder / "shard", folder / "kept", given)
    return read_shard(folder / "shard").features[::2, 0].tolist()


def propose(pictures):
    return Proposer(SETTINGS, WORDS, torch.device("cpu"))(pictures)


def test_each_run_reaches_the_detector_together_and_in_order(detector, tmp_path):
    assert sums(SHADES, tmp_path) == [1, 3, 7, 8, 24, 32]
    assert detector.runs == [[1, 2, 3], [11, 12], [13]]


def test_a_changed_picture_has_its_own_run_detected_again(detector, tmp_path):
    sums(SHADES, tmp_path)
    assert sums(SHADES | {("a", 2): 64}, tmp_path) == [1, 65, 69, 8, 24, 32]
    assert detector.runs[3:] == [[1, 2, 3]]


def test_a_reused_cache_equals_a_fresh_one_as_frames_come_and_go(tmp_path):
    for step, dropped in enumerate([None, 1, None, 3, None, 11]):
        shades = {place: shade for place, shade in SHADES.items() if place[1] != dropped}
        assert sums(shades, tmp_path / "reused") == sums(shades, tmp_path / f"fresh{step}")


def test_given_boxes_are_described_within_their_whole_run(tmp_path):
    sums(SHADES, tmp_path / "own")
    own = read_shard(tmp_path / "own/shard")
    given = {"a/3": boxes_by_frame(own.detections, own.pairs)["a/3"]}
    assert sums(SHADES, tmp_path, given) == [7]
    assert sums(SHADES | {("a", 1): 64}, tmp_path, given) == [70]
    pairs = own.pairs[own.pairs.frame == 3].reset_index(drop=True)
    pd.testing.assert_frame_equal(read_shard(tmp_path / "shard").pairs, pairs)


def test_pictures_are_read_only_as_the_detector_asks():
    frames = iter(range(1, 9))
    found = propose(Picture("a", frame, grey(1)) for frame in frames)
    assert [next(found).features[0, 0] for _ in range(2)] == [1, 2]
    assert next(frames) == 3


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_run_with_too_few_or_too_many_answers_is_refused(count, detector, monkeypatch):
    answer = detector(Picture("a", 1, grey(1)))
    monkeypatch.setattr(detector, "detect_run", lambda run: list(run) and [answer] * count)
    with pytest.raises(BoxlessError, match="one Detections for each picture"):
        list(propose(Picture("a", frame, grey(1)) for frame in (1, 2)))
