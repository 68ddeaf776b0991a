"""The demo's videos with their true tracks and spans, and longer, harder ones of its scenes."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from boxless.data.demo.dataset import FRAME_RATE, FRAMES_PER_VIDEO, write_video
from boxless.data.demo.figure import Pose
from boxless.data.demo.practice import Span, lasting, true_spans
from boxless.data.demo.scene import HEIGHT, WIDTH, Scene, random_scene
from boxless.data.demo.shapes import bounds
from boxless.detection.detector import Picture
from boxless.detection.detectors.pixels.colours import ColourFinder

SEED, VIDEOS = 0, {"train": 60, "test": 20}  # as in the format `demo`
LONG_SECONDS, LONG_RATE = 16, 2
PAN, POST_WIDTH, POST_COLOUR = 45, 60, (200, 200, 200)  # in pixels; the colour is no class's


class Things(NamedTuple):
    """Of one frame. A thing's place is its identity, and the person comes first."""

    classes: list[str]
    boxes_xyxy: np.ndarray


class Video(NamedTuple):
    path: Path
    frames: list[Things]
    spans: list[Span]


def demo_video(source: Path, split: str, number: int) -> Video:
    """One that the workflow rendered into `source`."""
    scene = random_scene(_generator(split, number), FRAMES_PER_VIDEO)
    idle = _idle_things(scene)
    frames = [_things(pose, idle) for pose in scene.poses]
    return Video(source / f"videos/{split}{number:03d}.mp4", frames, true_spans(scene.poses))


def long_video(folder: Path, split: str, number: int) -> Video:
    """The same room. The hand rises and falls, the camera pans, and a post passes in front."""
    scene = random_scene(_generator(split, number), FRAMES_PER_VIDEO)
    rng = np.random.default_rng([SEED, list(VIDEOS).index(split), number, 1])
    poses = lasting(scene, LONG_SECONDS, rng).poses
    idle, shown = _idle_things(scene), replace(scene, poses=poses[:: FRAME_RATE // LONG_RATE])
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
    write_video(pictures, path := folder / f"{split}{number:03d}.mp4", LONG_RATE)
    return Video(path, frames, true_spans(poses))


def _generator(split: str, number: int) -> np.random.Generator:
    return np.random.default_rng([SEED, list(VIDEOS).index(split), number])


def _idle_things(scene: Scene) -> Things:
    """They never move, and in the empty room nothing hides them."""
    found = ColourFinder()(Picture("room", 1, scene.room))
    return Things(list(found.labels), found.boxes_xyxy.numpy())


def _things(pose: Pose, idle: Things) -> Things:
    classes = ["person", *(use.class_name for use in pose.uses), *idle.classes]
    drawings = [pose.body, *(use.drawing for use in pose.uses)]
    return Things(classes, np.array([*map(bounds, drawings), *idle.boxes_xyxy]))
