"""Shards that are killed, run out of disk or find their files cut short."""

import pickle
import re
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kept_work import ON_THE_CPU, evidence_of, write_shard
from killed_writers import kill_while_writing
from places import TESTS
from tiny_grounding_dino import save_tiny_grounding_dino
from video_files import grey_ramp, write_video

from boxless.core.errors import BoxlessError
from boxless.data.demo.palette import OBJECT_COLOURS, SHIRT
from boxless.data.formats.action_genome import VOCABULARY
from boxless.data.media import extraction
from boxless.data.media import pictures as picture_files
from boxless.detection.cache import ProposalCache, read_pairs
from boxless.detection.detector import ProposalSettings
from boxless.grounding.evidence import labelled_frames
from boxless.grounding.matchers import GroundingDinoMatcher
from boxless.storage.kept import SHARD, Store, entries
from boxless.tables import FRAMES, PICTURES, WEAK_LABELS

pytestmark = pytest.mark.long

VIDEOS = ["a.mp4", "b/c.mp4", "d.mp4"]

# Makes a pickled call, and is killed as it opens a given picture.
DOOMED = """
import os, pickle, signal, sys
sys.path.append(sys.argv[2])
from boxless.data.media import pictures
read = pictures.read_picture
def read_or_die(path):
    return os.kill(os.getpid(), signal.SIGKILL) if str(path) == sys.argv[1] else read(path)
pictures.read_picture = read_or_die
pickle.load(sys.stdin.buffer)()
"""


def kill_at(path, call):
    ended = subprocess.run(
        [sys.executable, "-c", DOOMED, path, TESTS / "support"], input=pickle.dumps(call)
    )
    assert ended.returncode == -signal.SIGKILL


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def cut_short(file):
    file.write_bytes(file.read_bytes()[:-10])


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    """Two frames of each video, with a person and two books that move."""
    folder, rows = tmp_path_factory.mktemp("pictures"), []
    for index, video in enumerate(np.repeat(VIDEOS, 2).tolist()):
        rgb = np.full((90, 150, 3), 255, np.uint8)
        rgb[10:80, 10 + index : 40] = SHIRT
        rgb[10:30, 60 : 80 + 2 * index] = rgb[55 + index : 80, 110:135] = OBJECT_COLOURS["book"]
        picture_files.write_picture(rgb, folder / f"{index}.png")
        rows.append({"video": video, "frame": 1 + index % 2, "path": str(folder / f"{index}.png")})
    return PICTURES.from_rows(rows)


@pytest.fixture(scope="module")
def detect(pictures):
    settings = ProposalSettings(detector={"backend": "pixels", "union_grid": 7}, synonyms={})
    return partial(write_shard, pictures, VOCABULARY, settings)


@pytest.fixture(scope="module")
def unbroken(detect, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    detect(folder / "shard", folder / "progress")
    return folder / "shard"


@pytest.fixture(scope="module")
def ground(pictures, unbroken, tmp_path_factory):
    settings = GroundingDinoMatcher(
        backend="groundingdino",
        model=str(save_tiny_grounding_dino(tmp_path_factory.mktemp("model"))),
        short_side=64,
        long_side=128,
        precision="float32",
    )
    label = {"label": 0, "subject_class": "person", "object_class": "book"}
    labels = WEAK_LABELS.from_rows(
        row | label | {"predicates": ["holding"]} for row in pictures.to_dict("records")
    )
    frames = labelled_frames(labels, read_pairs([unbroken]), pictures, VOCABULARY, ON_THE_CPU)
    return partial(evidence_of, frames, settings)


@pytest.fixture
def opened(monkeypatch):
    """The numbers of the pictures that have been read."""
    numbers, read = [], picture_files.read_picture
    monkeypatch.setattr(
        picture_files, "read_picture", lambda path: numbers.append(int(path.stem)) or read(path)
    )
    return numbers


def test_killed_detection_loses_only_the_video_in_hand(
    pictures, detect, unbroken, opened, tmp_path
):
    job = partial(detect, tmp_path / "shard", tmp_path / "progress")
    kill_at(pictures.path[3], job)
    assert not (tmp_path / "shard").exists()
    job()
    assert opened == [2, 3, 4, 5]
    assert contents(tmp_path / "shard") == contents(unbroken)


def test_killed_grounding_loses_only_the_video_in_hand(pictures, ground, opened, tmp_path):
    kill_at(pictures.path[3], partial(ground, tmp_path))
    resumed = ground(tmp_path)
    assert opened == [2, 3, 4, 5]
    assert resumed[0].score.nunique() == 12
    for table, expected in zip(resumed, ground(), strict=True):
        pd.testing.assert_frame_equal(table, expected, check_exact=True)


def test_reading_ahead_changes_nothing(detect, unbroken, tmp_path, monkeypatch):
    monkeypatch.setattr(picture_files, "READERS", {"cpu": 2})
    detect(tmp_path / "shard")
    assert contents(tmp_path / "shard") == contents(unbroken)


def test_a_full_disk_is_named_and_loses_nothing(detect, unbroken, opened, tmp_path):
    job = partial(detect, tmp_path / "shard", tmp_path / "progress")
    # Each video's files fit, and the shard that joins them does not.
    with (
        files_limited_to((unbroken / "union.f16").stat().st_size - 1),
        pytest.raises(BoxlessError, match="shard could not be written: File too large"),
    ):
        job()
    assert [path.name for path in tmp_path.iterdir()] == ["progress"]
    job()
    assert opened == list(range(6))
    assert contents(tmp_path / "shard") == contents(unbroken)


def test_a_full_disk_is_named_in_grounding(ground, tmp_path):
    message = rf"{tmp_path}/shard\.\d+ could not be written: File too large"
    with files_limited_to(100), pytest.raises(BoxlessError, match=message):
        ground(tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["features.f16", "union.f16", "pairs.parquet", "shard.json"])
def test_a_truncated_shard_is_named_and_not_reused(name, detect, unbroken, tmp_path, caplog):
    job = partial(detect, tmp_path / "shard", tmp_path / "progress")
    job()
    cut_short(tmp_path / "shard" / name)
    with pytest.raises(BoxlessError, match=re.escape(str(tmp_path / "shard" / name))):
        ProposalCache([tmp_path / "shard"])
    job()
    assert f"{name} is damaged" in caplog.text
    assert contents(tmp_path / "shard") == contents(unbroken)


@pytest.mark.parametrize("name", ["features.f16", "union.f16", "pairs.parquet", "shard.json"])
def test_a_truncated_file_of_a_stopped_job_is_named_and_costs_one_video(
    name, detect, unbroken, opened, tmp_path, caplog
):
    job = partial(detect, tmp_path / "shard", tmp_path / "progress")
    room = (unbroken / "union.f16").stat().st_size - 1
    with files_limited_to(room), pytest.raises(BoxlessError):
        job()
    cut_short(file := entries(tmp_path / "progress")[1].folder / SHARD / name)
    job()
    assert str(file) in caplog.text
    assert opened[6:] == [2, 3]
    assert contents(tmp_path / "shard") == contents(unbroken)


@pytest.fixture
def extract(tmp_path):
    for video in VIDEOS:
        write_video(tmp_path / video, grey_ramp(5))
    frames = FRAMES.from_rows({"video": video, "frame": n} for video in VIDEOS for n in (2, 4))
    options = {"threads": 1, "skip_unreadable": True, "store": Store(tmp_path / "kept", "all")}
    return partial(extraction.extract_frames, frames, tmp_path, tmp_path / "out", **options)


def test_only_unfinished_or_damaged_videos_are_decoded_again(extract, tmp_path, monkeypatch):
    hidden = (tmp_path / VIDEOS[2]).rename(tmp_path / "hidden")
    first, _ = extract()
    hidden.rename(tmp_path / VIDEOS[2])
    cut_short(Path(first.path[0]))
    decoded, decode = [], extraction.decode_frames
    monkeypatch.setattr(
        extraction, "decode_frames", lambda path, kept: decoded.append(path) or decode(path, kept)
    )
    resumed, exclusions = extract()
    assert decoded == [tmp_path / VIDEOS[0], tmp_path / VIDEOS[2]]
    assert exclusions.empty
    pd.testing.assert_frame_equal(resumed, extract(store=Store(tmp_path / "new", "all"))[0])


def test_a_full_disk_is_not_skipped_as_an_unreadable_video(extract):
    with files_limited_to(10), pytest.raises(BoxlessError, match=r"000002\.png could not be writ"):
        extract()


def test_a_picture_that_a_killed_job_was_writing_is_cleared(extract, tmp_path):
    folder = tmp_path / "out" / VIDEOS[1]
    kill_while_writing(folder / "000004.png")
    extract()
    assert contents(folder).keys() == {"000002.png", "000004.png"}


def test_an_edited_predicate_grounds_its_own_label_alone(ground, opened, tmp_path):
    frames, matcher = ground.args
    ground(tmp_path)
    is_edited = (frames.candidates.video == VIDEOS[1]) & (frames.candidates.frame == 2)

    def with_predicates(*names):
        words = [list(names) if edited else ["holding"] for edited in is_edited]
        return replace(frames, candidates=frames.candidates.assign(predicates=words))

    evidence_of(with_predicates("holding", "looking_at"), matcher, tmp_path)  # the same prompt
    assert opened[6:] == []
    reused = evidence_of(with_predicates("wiping"), matcher, tmp_path)
    assert opened[6:] == [3]
    for table, fresh in zip(reused, evidence_of(with_predicates("wiping"), matcher), strict=True):
        pd.testing.assert_frame_equal(table, fresh, check_exact=True)
