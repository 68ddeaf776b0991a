"""Users practise on a folder like a user's own: clips in which actions start and end, and spans."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.data.demo.dataset import FRAME_RATE, FRAMES_PER_VIDEO, write_video
from boxless.data.demo.figure import MOUTH_PREDICATES, Pose
from boxless.data.demo.scene import Scene, random_scene
from boxless.data.demo.shapes import bounds
from boxless.storage.atomic import atomic_path

CLIPS, SECONDS, SEED = 24, 8, 2
STEP = 2  # of the figure's poses, for 6 frames a second
PREDICATES = ("holding", "drinking_from", "eating", "looking_at", "sitting_on", "carrying")
COLUMNS = ["video", "subject", "predicate", "object", "start", "end"]


def render_practice(folder: Path) -> None:
    """It writes clip00.mp4 and on, labels for all but the first, and new.mp4 to predict on."""
    if folder.exists():
        raise BoxlessError(f"{folder} already exists. Name a new folder.")
    names = {number: f"clip{number:02d}.mp4" for number in range(CLIPS)}
    rows = []
    with atomic_path(folder) as partial:
        partial.mkdir()
        for number, name in (names | {CLIPS: "new.mp4"}).items():
            scene = practice_scene(number)
            pictures = map(scene.picture, range(0, len(scene.poses), STEP))
            write_video(pictures, partial / name, FRAME_RATE // STEP)
            if 0 < number < CLIPS:
                rows += [(name, *label) for label in labels_of(scene)]
        pd.DataFrame(rows, columns=COLUMNS).to_csv(partial / "labels.csv", index=False)


def practice_scene(number: int) -> Scene:
    rng = np.random.default_rng([SEED, number])
    return lasting(random_scene(rng, FRAMES_PER_VIDEO, decoys=number % 4 == 3), SECONDS, rng)


def labels_of(scene: Scene) -> Iterator[tuple[str, str, str, float, float]]:
    """The labels are in the words that a person would type."""
    for span in true_spans(scene.poses):
        if span.predicate in PREDICATES:
            thing = scene.poses[0].uses[span.object - 1].class_name.partition("/")[0]
            times = round(span.start, 1), round(span.end, 1)
            yield "person", span.predicate.replace("_", " "), thing, *times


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
