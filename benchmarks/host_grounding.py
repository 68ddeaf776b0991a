"""The host's share of a label of grounding, from pictures to tables, with the attention replayed.

The baseline is Release 1's way: all pixels on the host, pandas for each video, and the blur's
matrices for each map. The processor is DETR's, whose steps are Grounding DINO's.
"""

from collections.abc import Iterator
from functools import partial
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.harness import CPU, Bench, Result, in_turns, require
from benchmarks.host_detection import RGB, as_for_a_gpu, on_the_host, preparer
from boxless.core.boxes import BOXES, object_boxes, subject_boxes
from boxless.data.formats.action_genome import VOCABULARY
from boxless.scene_graphs.matching import attention_maps, groundingdino
from boxless.scene_graphs.matching.attention_maps import fuse, grounding_scores, reliability
from boxless.scene_graphs.matching.attention_table import ATTENTION, map_columns
from boxless.storage.tables import EVIDENCE, FRAME_KEY, PAIR_KEY

VIDEOS, LABELS, CANDIDATES = 50, 3, 3  # each video has one labelled frame
GRIDS = [(94, 167), (47, 84), (24, 42), (12, 21)]  # of 750 × 1333 pixels
LEVELS = [np.random.default_rng(0).random(grid, np.float32) for grid in GRIDS]


def measure(bench: Bench) -> Iterator[Result]:
    videos = 2 if bench.small else VIDEOS
    candidates = seeded_candidates(videos)
    pictures = candidates[FRAME_KEY].drop_duplicates().assign(path="")
    ours = partial(ground_replayed, preparer(), candidates, pictures, bench.scratch)

    def plain():
        with (
            mock.patch.object(groundingdino, "ground_videos", as_release_1),
            mock.patch.object(attention_maps, "_enlarging", attention_maps._enlarging.__wrapped__),
        ):
            return ours()

    require(all(map(pd.DataFrame.equals, plain(), ours())), "the tables differ")
    seconds = in_turns([plain, ours])
    yield Result.each("host_grounding", *seconds, videos * LABELS, "label", "equal tables")


def seeded_candidates(videos: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {"video": f"{video:03}", "frame": 1, "label": label, "subject": 0}
        | {"object": 1 + label * CANDIDATES + rival, "predicates": ["holding"]}
        | {"subject_class": "person", "object_class": name}
        | dict(zip(BOXES, [10, 10, 150, 260, *corner, *corner + 80], strict=True))
        for video in range(videos)
        for label, name in enumerate(VOCABULARY.object_classes[:LABELS])
        for rival, corner in enumerate(random.uniform(0, 180, (CANDIDATES, 2)))
    )


def ground_replayed(prepare, candidates: pd.DataFrame, pictures: pd.DataFrame, scratch: Path):
    def batch(asked):
        prepare([rgb for rgb, _ in asked])
        return [[LEVELS] * len(prompts) for _, prompts in asked]

    with (
        as_for_a_gpu(),
        TemporaryDirectory(dir=scratch) as progress,
        mock.patch.object(groundingdino, "ClsAttention", return_value=SimpleNamespace(batch=batch)),
        mock.patch.object(groundingdino, "read_pictures", lambda paths, _: repeat(RGB, len(paths))),
    ):
        return groundingdino.ground(candidates, pictures, VOCABULARY, None, CPU, Path(progress))


def as_release_1(candidates, pictures, vocabulary, settings, device, videos):
    rows_of = candidates.groupby("video").indices
    for video in videos:
        own, attention = candidates.iloc[rows_of[video]], []
        boxes = {"object": object_boxes(own), "subject": subject_boxes(own)}
        measured = {role: np.full((len(own), 2), np.nan, np.float32) for role in boxes}
        for frame, asked in groundingdino._queries(own, vocabulary)[video].items():
            on_the_host([RGB])
            for label, role, prompt, rows in asked:
                fused = fuse(LEVELS)
                measured[role][rows, 0] = focus = reliability(fused)
                measured[role][rows, 1] = grounding_scores(fused, boxes[role][rows], (480, 270))
                key = {"video": video, "frame": frame, "label": label, "role": role}
                attention.append(
                    key | {"prompt": prompt, "reliability": focus} | map_columns(fused)
                )
        evidence = own[[*PAIR_KEY, "label"]].copy()
        for role, columns in groundingdino.ROLE_COLUMNS.items():
            evidence[list(columns)] = measured[role]
        yield EVIDENCE.concat([evidence]), ATTENTION.from_rows(attention)
