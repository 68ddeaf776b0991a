import os
import pickle
import subprocess
import sys
from unittest import mock

import av
import numpy as np
import pytest

from boxless.core.boxes import iou
from boxless.data.annotations import read_annotations
from boxless.data.demo import dataset
from boxless.data.demo.dataset import render_dataset
from boxless.data.demo.figure import Figure
from boxless.data.demo.scene import HEIGHT, WIDTH, _scatter, random_scene
from boxless.data.demo.shapes import bounds
from boxless.data.format import AnnotationSettings


def contents(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*.*")}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "data"
    render_dataset(folder, train_videos=2, test_videos=1, seed=0)
    return folder


@pytest.fixture(scope="module")
def rooms():
    """Scenes, each with the idle objects that were put down in it."""
    idle = []

    def scatter(*arguments):
        idle.append(_scatter(*arguments))
        return idle[-1]

    with mock.patch("boxless.data.demo.scene._scatter", scatter):
        scenes = [random_scene(np.random.default_rng(seed), frames=5) for seed in range(25)]
    return list(zip(scenes, idle, strict=True))


@pytest.fixture(scope="module")
def scenes(rooms):
    return [scene for scene, _ in rooms]


def test_files_and_records_have_action_genomes_form(root, shared):
    ours, theirs = root / "annotations", shared / "data/ag-sample/annotations"
    assert {path.name for path in ours.iterdir()} == {path.name for path in theirs.iterdir()}
    for name in ("object_classes.txt", "relationship_classes.txt"):
        assert (ours / name).read_text().split() == (theirs / name).read_text().split()

    def first(path):
        return next(iter(pickle.loads(path.read_bytes()).values()))

    people, objects = "person_bbox.pkl", "object_bbox_and_relationship.pkl"
    assert first(ours / people).keys() == first(theirs / people).keys()
    assert first(ours / objects)[0].keys() == first(theirs / objects)[0].keys()


def test_action_genomes_reader_drops_nothing(root):
    reading = read_annotations(AnnotationSettings(format="action_genome", root=root))
    assert reading.exclusions.empty
    assert reading.frames.split.value_counts().to_dict() == {"train": 10, "test": 5}


def test_every_listed_frame_is_in_its_video(root):
    keys = (root / "annotations/frame_list.txt").read_text().split()
    assert len(keys) == 3 * 5
    for key in keys:
        video, picture = key.split("/")
        with av.open(root / "videos" / video) as container:
            assert 1 <= int(picture.removesuffix(".png")) <= len(list(container.decode(video=0)))


def test_the_seed_decides_every_byte(root, tmp_path):
    render_dataset(tmp_path / "data", train_videos=2, test_videos=1, seed=0)
    assert contents(tmp_path / "data") == contents(root)
    render_dataset(tmp_path / "data", train_videos=0, test_videos=1, seed=1)
    (video,) = (tmp_path / "data/videos").iterdir()
    assert video.read_bytes() != (root / "videos" / video.name).read_bytes()


def test_test_videos_do_not_depend_on_training_videos_or_repeat_them(root, tmp_path):
    render_dataset(tmp_path / "data", train_videos=0, test_videos=1, seed=0)
    video = contents(tmp_path / "data")["videos/test000.mp4"]
    assert [name for name, data in contents(root).items() if data == video] == [
        "videos/test000.mp4"
    ]


def test_a_failed_render_leaves_nothing(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("disk full")

    monkeypatch.setattr(dataset, "_person_record", fail)
    with pytest.raises(OSError, match="disk full"):
        render_dataset(tmp_path / "data", train_videos=1, test_videos=0, seed=0)
    assert not list(tmp_path.iterdir())


def test_idle_objects_are_many_and_include_the_used_classes(rooms):
    assert min(len(idle) for _, idle in rooms) >= 8
    twinned = [use.class_name in dict(idle) for scene, idle in rooms for use in scene.poses[0].uses]
    assert np.mean(twinned) > 0.9


def test_used_objects_and_no_others_touch_the_figures_box(rooms):
    for scene, idle in rooms:
        for pose in scene.poses:
            figure = bounds(pose.body)
            assert all(iou(figure, bounds(use.drawing), inclusive=False) for use in pose.uses)
            assert not any(iou(figure, bounds(drawing), inclusive=False) for _, drawing in idle)


def test_used_objects_pass_the_filters_and_move_slowly_enough_to_propagate(scenes):
    for scene in scenes:
        boxes = np.array([[bounds(use.drawing) for use in pose.uses] for pose in scene.poses])
        assert (boxes[..., 2:] - boxes[..., :2] > 16).all()
        assert ((boxes >= 0) & (boxes <= [WIDTH, HEIGHT] * 2)).all()
        assert (iou(boxes[:-1], boxes[1:], inclusive=True) > 0.5).all()


def test_only_a_cup_at_the_mouth_is_drunk_from():
    rng = np.random.default_rng(0)
    poses = [Figure.random(rng).pose(0.5) for _ in range(150)]
    depths = {True: [], False: []}
    for pose in poses:
        if pose.in_hand.class_name == "cup/glass/bottle":
            below_crown = bounds(pose.in_hand.drawing)[1] - bounds(pose.body)[1]
            depths["drinking_from" in pose.in_hand.contacting].append(below_crown)
    assert max(depths[True]) < min(depths[False])


def test_the_videos_do_not_depend_on_what_memory_held(tmp_path):
    render = (
        "import pathlib, sys; from boxless.data.demo.dataset import render_dataset;"
        "render_dataset(pathlib.Path(sys.argv[1]), train_videos=1, test_videos=1, seed=0)"
    )
    fills = ("1", "200")  # glibc fills new memory with these
    for fill in fills:
        command = [sys.executable, "-c", render, tmp_path / fill]
        subprocess.run(command, env=os.environ | {"MALLOC_PERTURB_": fill}, check=True)
    first, second = ((tmp_path / fill / "videos/train000.mp4").read_bytes() for fill in fills)
    assert first == second
