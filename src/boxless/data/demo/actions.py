"""In these longer clips of the demo's scenes, what the figure does starts and ends."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from boxless.data.demo.dataset import FRAME_RATE
from boxless.data.demo.figure import MOUTH_PREDICATES, Pose
from boxless.data.demo.scene import Scene
from boxless.data.demo.shapes import bounds


class Span(NamedTuple):
    subject: int  # 0, the figure
    predicate: str
    object: int  # from 1, among a pose's `uses`
    start: float  # seconds
    end: float


def lasting(scene: Scene, seconds: int, rng: np.random.Generator) -> Scene:
    """The scene gets poses at FRAME_RATE, in which the hand rests 2 to 5 s at each height."""
    figure, placed = scene.figure, scene.poses[0]
    facing = 1 if bounds(placed.in_hand.drawing)[::2].sum() > bounds(placed.body)[::2].sum() else -1
    origin = bounds(placed.body)[:2] - bounds(figure.pose(0).moved((0, 0), facing).body)[:2]
    moves = rng.uniform(2.5, 5.5, seconds).cumsum()
    heights = rng.choice([0.1, 0.55, 1][: 2 + (figure.held in MOUTH_PREDICATES)], len(moves) + 1)
    times = np.arange(seconds * FRAME_RATE) / FRAME_RATE
    lifts = np.interp(times, np.c_[moves - 0.5, moves].ravel(), heights.repeat(2)[1:-1])
    poses = [
        replace(figure, lift=(lift, lift)).pose(abs(time % 2 - 1)).moved(tuple(origin), facing)
        for time, lift in zip(times, lifts, strict=True)
    ]
    return replace(scene, poses=poses)


def true_spans(poses: Sequence[Pose]) -> list[Span]:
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
