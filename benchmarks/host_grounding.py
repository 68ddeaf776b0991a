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
from benchmarks.host_detection import RGB, UNREAD, as_for_a_gpu, on_the_host, preparer
from boxless.config.configuration import Config
from boxless.core.boxes import BOXES, object_boxes
from boxless.data.formats.action_genome import VOCABULARY
from boxless.grounding import attention_maps, groundingdino
from boxless.grounding.attention_maps import fuse, grounding_scores, reliability
from boxless.grounding.attention_table import ATTENTION, map_columns
from boxless.grounding.evidence import gather_evidence
from boxless.grounding.matcher import LabelledFrames
from boxless.grounding.prompts import prompt_for
from boxless.storage.kept import Store
from boxless.tables import EVIDENCE, FRAME_KEY, PAIR_KEY

VIDEOS, LABELS, CANDIDATES = 50, 3, 3  # each video has one labelled frame
GRIDS = [(94, 167), (47, 84), (24, 42), (12, 21)]  # of 750 × 1333 pixels
MATCHER = Config.load().matcher("groundingdino")
LEVELS = [np.random.default_rng(0).random(grid, np.float32) for grid in GRIDS]


def measure(bench: Bench) -> Iterator[Result]:
    videos = 2 if bench.small else VIDEOS
    candidates = seeded_candidates(videos)
    pictures = candidates[FRAME_KEY].drop_duplicates().assign(**UNREAD)
    ours = partial(ground_replayed, preparer(), candidates, pictures, bench.scratch)
    plain = partial(as_release_1, candidates, bench.scratch)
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
        mock.patch.object(groundingdino, "ClsAttention", return_value=SimpleNamespace(batch=batch)),
        mock.patch.object(groundingdino, "read_pictures", lambda paths, _: repeat(RGB, len(paths))),
    ):
        return ground(candidates, pictures, MATCHER, CPU, scratch)


def ground(candidates: pd.DataFrame, pictures: pd.DataFrame, matcher, device, scratch: Path):
    frames = LabelledFrames(candidates, candidates, pictures, VOCABULARY, lambda: device, {})
    with TemporaryDirectory(dir=scratch) as kept:
        return gather_evidence(frames, matcher, Store(Path(kept), "shard"))


def as_release_1(candidates: pd.DataFrame, scratch: Path):
    """Each label has one subject. A video's tables are stored, and read back at the end."""
    tables = {"evidence": EVIDENCE, "attention": ATTENTION}
    with (
        TemporaryDirectory(dir=scratch) as progress,
        mock.patch.object(attention_maps, "_enlarging", attention_maps._enlarging.__wrapped__),
    ):
        for video, own in candidates.groupby("video"):
            on_the_host([RGB])
            for (name, table), rows in zip(tables.items(), one_video(video, own), strict=True):
                table.write(rows, Path(progress, video, name))
        folders = sorted(Path(progress).iterdir())
        return [t.concat(t.read(at / name) for at in folders) for name, t in tables.items()]


def one_video(video: str, own: pd.DataFrame):
    boxes, attention = object_boxes(own), []
    measured = np.full((len(own), 4), np.nan, np.float32)
    words = own[["subject_class", "object_class", "predicates"]].to_numpy()
    for (frame, label), rows in own.groupby(["frame", "label"]).indices.items():
        fused, prompt = fuse(LEVELS), prompt_for("object", *words[rows[0]], VOCABULARY)
        measured[rows, 0] = focus = reliability(fused)
        measured[rows, 1] = grounding_scores(fused, boxes[rows], (480, 270))
        key = {"video": video, "frame": frame, "label": label, "role": "object"}
        attention.append(key | {"prompt": prompt, "reliability": focus} | map_columns(fused))
    evidence = own[[*PAIR_KEY, "label"]].copy()
    evidence[["reliability", "score", "subject_reliability", "subject_score"]] = measured
    return EVIDENCE.concat([evidence]), ATTENTION.from_rows(attention)
