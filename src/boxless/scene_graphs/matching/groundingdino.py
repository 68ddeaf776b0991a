"""Relation-aware matching: the evidence that Grounding DINO's attention gives for each pair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from boxless.core.boxes import object_boxes, subject_boxes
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


@dataclass(frozen=True)
class _Query:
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
    rows_of: Any = candidates.groupby("video").indices

    def ground_videos(videos: Sequence[str]) -> Iterator[Grounding]:
        attend = ClsAttention(settings, device)
        paths = frames.loc[frames["video"].isin(videos), "path"]
        loaded = read_pictures(paths, device.type)
        rgbs = iter(tqdm(loaded, "Grounding", len(paths), unit="frame", disable=None))
        for video in videos:
            yield _ground_video(candidates.iloc[rows_of[video]], rgbs, attend, vocabulary)
        next(rgbs, None)  # completes the bar

    videos = frames["video"].unique().tolist()
    parts = one_by_one(videos, ground_videos, progress, _write_findings, _read_findings)
    evidence, attention = zip(*parts, strict=True)
    order = np.concatenate([rows_of[video] for video in videos]).argsort()
    return EVIDENCE.concat(evidence).iloc[order].reset_index(drop=True), ATTENTION.concat(attention)


def _ground_video(
    candidates: pd.DataFrame,
    rgbs: Iterator[NDArray[np.uint8]],
    attend: ClsAttention,
    vocabulary: Vocabulary,
) -> Grounding:
    """Takes one picture from `rgbs` for each frame of `candidates`, in rising order."""
    boxes = {"object": object_boxes(candidates), "subject": subject_boxes(candidates)}
    measured = {role: np.full((len(candidates), 2), np.nan, np.float32) for role in ROLE_COLUMNS}
    attention = []
    for (video, frame), asked in _queries_by_frame(candidates, vocabulary).items():
        rgb = next(rgbs)
        prompts = sorted({query.prompt for query in asked})
        maps = dict(zip(prompts, map(fuse, attend(rgb, prompts)), strict=True))
        for query in asked:
            fused, own_boxes = maps[query.prompt], boxes[query.role][query.rows]
            measured[query.role][query.rows, 0] = focus = reliability(fused)
            measured[query.role][query.rows, 1] = grounding_scores(
                fused, own_boxes, image_wh=(rgb.shape[1], rgb.shape[0])
            )
            key = {"video": video, "frame": frame, "label": query.label, "role": query.role}
            attention.append(
                key | {"prompt": query.prompt, "reliability": focus} | map_columns(fused)
            )

    evidence = candidates[[*PAIR_KEY, "label"]].copy()
    for role, columns in ROLE_COLUMNS.items():
        evidence[list(columns)] = measured[role]
    return EVIDENCE.concat([evidence]), ATTENTION.from_rows(attention)


def _write_findings(findings: Grounding, folder: Path) -> None:
    with atomic_path(folder) as partial:
        EVIDENCE.write(findings[0], partial / "evidence.parquet")
        ATTENTION.write(findings[1], partial / "attention.parquet")


def _read_findings(folder: Path) -> Grounding:
    return EVIDENCE.read(folder / "evidence.parquet"), ATTENTION.read(folder / "attention.parquet")


def _queries_by_frame(
    candidates: pd.DataFrame, vocabulary: Vocabulary
) -> dict[tuple[str, int], list[_Query]]:
    triplets = candidates[["subject_class", "object_class", "predicates"]].to_numpy()
    subjects = candidates["subject"].to_numpy()
    rows_by_label: Any = candidates.groupby(LABEL_KEY).indices
    queries: dict[tuple[str, int], list[_Query]] = {}
    for (video, frame, label), rows in sorted(rows_by_label.items()):
        subject_class, object_class, predicates = triplets[rows[0]]
        words = (subject_class, object_class, predicates, vocabulary)
        asked = queries.setdefault((video, frame), [])
        asked.append(_Query(label, "object", prompt_for("object", *words), rows))
        if len(set(subjects[rows])) > 1:
            asked.append(_Query(label, "subject", prompt_for("subject", *words), rows))
    return queries
