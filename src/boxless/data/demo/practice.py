"""The tutorial uses a folder like a user's own, with drawn clips and a labels.csv of spans."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.data.demo.actions import lasting, true_spans
from boxless.data.demo.dataset import FRAME_RATE, FRAMES_PER_VIDEO, write_video
from boxless.data.demo.scene import Scene, random_scene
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
