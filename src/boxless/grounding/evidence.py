"""A matcher's evidence for every candidate. What came from pictures is kept, label by label."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from boxless.core.boxes import BOXES
from boxless.core.errors import BoxlessError
from boxless.data.media.extraction import on_disk, picture_digests
from boxless.grounding.attention_table import ATTENTION
from boxless.grounding.candidates import candidates_of
from boxless.grounding.matcher import LabelledFrames, Matcher
from boxless.storage.digests import digest_of
from boxless.storage.kept import Keys, Store
from boxless.storage.named_rows import NamedRows, joined, layout_of_tables, name_of
from boxless.tables import EVIDENCE, LABEL_KEY, on_frames
from boxless.vocabulary import Vocabulary

Grounding = tuple[pd.DataFrame, pd.DataFrame]  # EVIDENCE and ATTENTION
OUTPUTS = {"evidence": EVIDENCE, "attention": ATTENTION}
LAYOUT = layout_of_tables(OUTPUTS, LABEL_KEY)


def labelled_frames(
    weak_labels: pd.DataFrame,
    pairs: pd.DataFrame,
    pictures: pd.DataFrame,
    vocabulary: Vocabulary,
    device: Any = None,
    files: Mapping[str, Any] | None = None,
    proposals: Sequence[Path] = (),
) -> LabelledFrames:
    pairs, pictures = on_frames(pairs, weak_labels), on_frames(pictures, weak_labels)
    candidates = candidates_of(weak_labels, pairs)
    return LabelledFrames(candidates, pairs, pictures, vocabulary, device, files or {}, proposals)


def gather_evidence(frames: LabelledFrames, matcher: Matcher, store: Store) -> Grounding:
    """Return the evidence in the order of the labels, and ground only those that are not kept."""
    if not matcher.opens_pictures:
        return _checked(matcher.evidence(frames), None, len(frames.candidates), matcher)
    if missing := store.missing(label_keys(frames, matcher, store)):
        candidates = NamedRows(frames.candidates, LABEL_KEY)(list(missing)).reset_index(drop=True)
        pairs, pictures = (
            table[table["video"].isin(candidates["video"])].reset_index(drop=True)
            for table in (frames.pairs, frames.pictures)
        )
        pending = replace(frames, candidates=candidates, pairs=pairs, pictures=on_disk(pictures))
        videos = candidates.groupby("video", sort=False)
        for (_, own), found in zip(videos, matcher.ground_videos(pending), strict=True):
            keys = {name: missing[name] for name in NamedRows(own, LABEL_KEY).rows}
            store.add(keys, [_checked(*found, len(own), matcher)], LAYOUT)
    evidence, attention = joined(OUTPUTS.values(), store.read(LAYOUT))
    return evidence, attention


def label_keys(frames: LabelledFrames, matcher: Matcher, store: Store) -> Keys:
    """Return the key of each label that has a candidate, by VIDEO/FRAME/LABEL."""
    candidates, vocabulary = frames.candidates, frames.vocabulary
    names = map(name_of, frames.pictures["video"], frames.pictures["frame"])
    pictures = dict(zip(names, picture_digests(frames.pictures, store.digest), strict=True))
    paths = [p for own in frames.files.values() for p in (own if isinstance(own, list) else [own])]
    inputs = digest_of(*map(store.digest, paths))
    boxes = candidates[["subject", "object", *BOXES]].to_numpy(float)
    words = candidates[["subject_class", "object_class", "predicates"]].to_numpy()
    rows_of: Any = candidates.groupby(LABEL_KEY).indices
    tables = [NamedRows(table, ["video"]) for table in (candidates, frames.pairs)]
    wholes: dict[str, str] = {}
    keys: dict[str, str] = {}
    for (video, frame, label), rows in sorted(rows_of.items()):
        if (picture := pictures.get(name_of(video, frame))) is None:
            raise BoxlessError(f"Frame {frame} of {video} has proposals, but no picture.")
        subject, object_, predicates = words[rows[0]]
        asked = matcher.question(subject, object_, predicates, vocabulary)
        if asked is None and video not in wholes:
            shown = [pictures.get(name_of(video, n)) for n in tables[1]([video])["frame"].unique()]
            seen = [table([video]).to_json(orient="values") for table in tables]
            wholes[video] = digest_of(seen, shown, vocabulary.model_dump(exclude={"triplets"}))
        keys[name_of(video, frame, label)] = store.key(
            inputs, picture, boxes[rows], wholes.get(video, asked)
        )
    return keys


def _checked(
    found: pd.DataFrame, attention: pd.DataFrame | None, candidates: int, matcher: Matcher
) -> Grounding:
    evidence = found.reindex(columns=EVIDENCE.columns)
    values = evidence[["reliability", "score"]].to_numpy(float)
    if matcher.has_scores and not (len(found) == candidates and (abs(values - 0.5) <= 0.5).all()):
        raise BoxlessError(
            f"The matcher '{matcher.name}' must give every candidate a score and a reliability, "
            "from 0 to 1."
        )
    return evidence, ATTENTION.from_rows() if attention is None else attention
