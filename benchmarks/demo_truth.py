"""The demo's videos with their true tracks and spans, and longer, harder ones of its scenes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from boxless.data.demo.dataset import FRAME_RATE, FRAMES_PER_VIDEO
from boxless.data.demo.figure import MOUTH_PREDICATES, Figure, Pose
from boxless.data.demo.scene import HEIGHT, WIDTH, Scene, random_scene
from boxless.data.demo.shapes import bounds
from boxless.vision.detector import Picture
from boxless.vision.detectors.pixels.colours import ColourFinder

SEED, VIDEOS = 0, {"train": 60, "test": 20}  # as in rules/demo.smk
LONG_SECONDS, LONG_RATE = 16, 2
PAN, POST_WIDTH, POST_COLOUR = 45, 60, (200, 200, 200)  # in pixels; the colour is no class's


class Things(NamedTuple):
    """Of one frame. A thing's place is its identity, and the person comes first."""

    classes: list[str]
    boxes_xyxy: np.ndarray


class Span(NamedTuple):
    subject: int
    predicate: str
    object: int
    start: float
    end: float


class Video(NamedTuple):
    path: Path
    frames: list[Things]
    spans: list[Span]


def demo_video(source: Path, split: str, number: int) -> Video:
    """One that the workflow rendered into `source`."""
    scene = random_scene(_generator(split, number), FRAMES_PER_VIDEO)
    idle = _idle_things(scene)
    frames = [_things(pose, idle) for pose in scene.poses]
    return Video(source / f"videos/{split}{number:03d}.mp4", frames, _spans(scene.poses))


def long_video(folder: Path, split: str, number: int) -> Video:
    """The same room. The hand rises and falls, the camera pans, and a post passes in front."""
    scene = random_scene(_generator(split, number), FRAMES_PER_VIDEO)
    rng = np.random.default_rng([SEED, list(VIDEOS).index(split), number, 1])
    poses = _long_poses(Figure.random(_generator(split, number)), scene.poses[0], rng)
    idle, shown = _idle_things(scene), Scene(scene.room, poses[:: FRAME_RATE // LONG_RATE])
    period, phase, speed = rng.uniform(4, 8), rng.uniform(0, 2 * np.pi), rng.uniform(40, 90)
    frames, pictures = [], []
    for index, pose in enumerate(shown.poses):
        time = index / LONG_RATE
        shift = round(PAN * np.sin(2 * np.pi * time / period + phase))
        move = np.array([[1, 0, shift], [0, 1, 0]], float)
        rgb = cv2.warpAffine(shown.picture(index), move, (WIDTH, HEIGHT), borderValue=POST_COLOUR)
        post = round(speed * time) % WIDTH
        rgb[:, post : post + POST_WIDTH] = POST_COLOUR
        pictures.append(rgb)
        classes, boxes = _things(pose, idle)
        frames.append(Things(classes, boxes + np.array([shift, 0, shift, 0])))
    return Video(_write(pictures, folder / f"{split}{number:03d}.mp4"), frames, _spans(poses))


def _generator(split: str, number: int) -> np.random.Generator:
    return np.random.default_rng([SEED, list(VIDEOS).index(split), number])


def _long_poses(figure: Figure, placed: Pose, rng: np.random.Generator) -> list[Pose]:
    """At FRAME_RATE, where its first pose was `placed`. The hand rests 2 to 5 s at each height."""
    facing = 1 if bounds(placed.in_hand.drawing)[::2].sum() > bounds(placed.body)[::2].sum() else -1
    origin = bounds(placed.body)[:2] - bounds(figure.pose(0).moved((0, 0), facing).body)[:2]
    moves = rng.uniform(2.5, 5.5, LONG_SECONDS).cumsum()
    heights = rng.choice([0.1, 0.55, 1][: 2 + (figure.held in MOUTH_PREDICATES)], len(moves) + 1)
    times = np.arange(LONG_SECONDS * FRAME_RATE) / FRAME_RATE
    lifts = np.interp(times, np.c_[moves - 0.5, moves].ravel(), heights.repeat(2)[1:-1])
    return [
        replace(figure, lift=(lift, lift)).pose(abs(time % 2 - 1)).moved(tuple(origin), facing)
        for time, lift in zip(times, lifts, strict=True)
    ]


def _idle_things(scene: Scene) -> Things:
    """They never move, and in the empty room nothing hides them."""
    found = ColourFinder()(Picture("room", 1, scene.room))
    return Things(list(found.labels), found.boxes_xyxy.numpy())


def _things(pose: Pose, idle: Things) -> Things:
    classes = ["person", *(use.class_name for use in pose.uses), *idle.classes]
    drawings = [pose.body, *(use.drawing for use in pose.uses)]
    return Things(classes, np.array([*map(bounds, drawings), *idle.boxes_xyxy]))


def _spans(poses: list[Pose]) -> list[Span]:
    frames = defaultdict(list)
    for index, pose in enumerate(poses):
        for thing, use in enumerate(pose.uses, 1):
            for predicate in (use.attention, *use.spatial, *use.contacting):
                frames[predicate, thing].append(index)
    spans = []
    for key, indices in frames.items():
        for _, run in groupby(enumerate(indices), lambda each: each[1] - each[0]):
            own = [index for _, index in run]
            spans.append(Span(0, *key, own[0] / FRAME_RATE, (own[-1] + 1) / FRAME_RATE))
    return spans


def _write(pictures: Iterable[np.ndarray], path: Path) -> Path:
    with av.open(path, "w") as container:
        options = {"crf": "14", "preset": "veryfast", "threads": "1", "mbtree": "0"}
        stream = container.add_stream("libx264", LONG_RATE, options)
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for rgb in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        container.mux(stream.encode())
    return path
