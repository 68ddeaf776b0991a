"""Relation-aware matching: the evidence that Grounding DINO's attention gives for each pair."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from boxless.core.batching import Batcher, batch_size
from boxless.core.boxes import Floats, object_boxes, subject_boxes
from boxless.core.errors import BoxlessError
from boxless.data.media.pictures import read_pictures
from boxless.data.vocabulary import Vocabulary
from boxless.scene_graphs.matching.attention_maps import fuse, grounding_scores, reliability
from boxless.scene_graphs.matching.attention_table import ATTENTION, map_columns
from boxless.scene_graphs.matching.cls_attention import ClsAttention
from boxless.scene_graphs.matching.matchers import GroundingDinoMatcher
from boxless.scene_graphs.matching.prompts import prompt_for
from boxless.storage.atomic import atomic_path
from boxless.storage.resuming import one_by_one
from boxless.storage.tables import EVIDENCE, FRAME_KEY, LABEL_KEY, PAIR_KEY

Grounding = tuple[pd.DataFrame, pd.DataFrame]  # EVIDENCE and ATTENTION

# Each role's two columns of EVIDENCE.
ROLE_COLUMNS = {
    "object": ("reliability", "score"),
    "subject": ("subject_reliability", "subject_score"),
}


class _Query(NamedTuple):
    """One end of one weak label."""

    label: int
    role: str
    prompt: str
    rows: NDArray[np.intp]  # the label's candidates, by position


def ground(
    candidates: pd.DataFrame,
    pictures: pd.DataFrame,
    vocabulary: Vocabulary,
    settings: GroundingDinoMatcher,
    device: torch.device,
    progress: Path | None = None,
) -> Grounding:
    """EVIDENCE for each row of `candidates`, in their order, and the ATTENTION behind it.

    `candidates` has PAIRS' columns with `label` and `predicates`: a row for each weak label and
    each pair of its classes. A label's subject is grounded only if it has several to choose from.
    Finished videos are kept in `progress`, where a later call finds them.
    """
    if candidates.empty:
        return EVIDENCE.from_rows(), ATTENTION.from_rows()
    frames = candidates[FRAME_KEY].drop_duplicates().sort_values(FRAME_KEY)
    frames = frames.merge(pictures, how="left", on=FRAME_KEY)
    if frames["path"].isna().any():
        video, frame = frames.loc[frames["path"].isna(), FRAME_KEY].iloc[0]
        raise BoxlessError(f"Frame {frame} of {video} has proposals, but no picture to ground in.")

    videos = frames["video"].unique().tolist()
    compute = partial(ground_videos, candidates, frames, vocabulary, settings, device)
    parts = one_by_one(videos, compute, progress, _write_findings, _read_findings)
    evidence, attention = zip(*parts, strict=True)
    rows_of: Any = candidates.groupby("video").indices
    order = np.concatenate([rows_of[video] for video in videos]).argsort()
    return EVIDENCE.concat(evidence).iloc[order].reset_index(drop=True), ATTENTION.concat(attention)


def ground_videos(
    candidates: pd.DataFrame,
    pictures: pd.DataFrame,
    vocabulary: Vocabulary,
    settings: GroundingDinoMatcher,
    device: torch.device,
    videos: Sequence[str],
) -> Iterator[Grounding]:
    """Of each of `videos` in turn. Most have one labelled frame, so a batch spans several."""
    # Tables are read here, once: each look at one costs as much as a label's arithmetic.
    queries = _queries(candidates, vocabulary)
    rows_of: Any = candidates.groupby("video").indices
    keys = {name: candidates[name].to_numpy() for name in [*PAIR_KEY, "label"]}
    boxes = {"object": object_boxes(candidates), "subject": subject_boxes(candidates)}
    measured = {
        name: np.full(len(candidates), np.nan, np.float32) for name in chain(*ROLE_COLUMNS.values())
    }
    paths = pictures.set_index(FRAME_KEY)["path"].to_dict()

    frames = [(video, frame) for video in videos for frame in queries[video]]
    prompts = (sorted({query.prompt for query in queries[v][frame]}) for v, frame in frames)
    rgbs = read_pictures([paths[frame] for frame in frames], device.type)
    counted = tqdm(rgbs, "Grounding", len(frames), unit="frame", disable=None)
    fuse_batch = partial(_fused_maps, ClsAttention(settings, device))
    batcher = Batcher(fuse_batch, batch_size(device.type), lambda asked: asked[0].shape)
    answers = batcher(zip(counted, prompts, strict=True))

    for video in videos:
        attention = []
        for frame, asked in queries[video].items():
            maps, image_wh = next(answers)
            for label, role, prompt, rows in asked:
                fused, (focus_column, score_column) = maps[prompt], ROLE_COLUMNS[role]
                measured[focus_column][rows] = focus = reliability(fused)
                measured[score_column][rows] = grounding_scores(fused, boxes[role][rows], image_wh)
                key = {"video": video, "frame": frame, "label": label, "role": role}
                attention.append(
                    key | {"prompt": prompt, "reliability": focus} | map_columns(fused)
                )
        evidence = {name: column[rows_of[video]] for name, column in (keys | measured).items()}
        yield pd.DataFrame(evidence), pd.DataFrame(attention)
    next(answers, None)  # completes the bar


def _fused_maps(
    attend: ClsAttention, asked: Sequence[tuple[NDArray[np.uint8], Sequence[str]]]
) -> list[tuple[dict[str, Floats], tuple[int, int]]]:
    """For each picture, a map [h, w] by prompt, and the picture's width and height."""
    return [
        (dict(zip(prompts, map(fuse, attention), strict=True)), (rgb.shape[1], rgb.shape[0]))
        for (rgb, prompts), attention in zip(asked, attend.batch(asked), strict=True)
    ]


def _write_findings(findings: Grounding, folder: Path) -> None:
    with atomic_path(folder) as unfinished:
        EVIDENCE.write(findings[0], unfinished / "evidence.parquet")
        ATTENTION.write(findings[1], unfinished / "attention.parquet")


def _read_findings(folder: Path) -> Grounding:
    return EVIDENCE.read(folder / "evidence.parquet"), ATTENTION.read(folder / "attention.parquet")


def _queries(
    candidates: pd.DataFrame, vocabulary: Vocabulary
) -> dict[str, dict[int, list[_Query]]]:
    """By video, and then by rising frame."""
    triplets = candidates[["subject_class", "object_class", "predicates"]].to_numpy()
    subjects = candidates["subject"].to_numpy()
    rows_by_label: Any = candidates.groupby(LABEL_KEY).indices
    queries: dict[str, dict[int, list[_Query]]] = {}
    for (video, frame, label), rows in sorted(rows_by_label.items()):
        subject_class, object_class, predicates = triplets[rows[0]]
        words = (subject_class, object_class, predicates, vocabulary)
        asked = queries.setdefault(video, {}).setdefault(frame, [])
        asked.append(_Query(label, "object", prompt_for("object", *words), rows))
        if len(set(subjects[rows])) > 1:
            asked.append(_Query(label, "subject", prompt_for("subject", *words), rows))
    return queries
