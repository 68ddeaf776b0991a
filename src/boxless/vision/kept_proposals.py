"""A shard of proposals, from the frames that are kept and the detection of the rest.

Nothing here imports torch, so that a job with nothing to detect ends at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.data.media.extraction import on_disk, picture_digests
from boxless.data.vocabulary import Vocabulary
from boxless.storage.digests import digest_of
from boxless.storage.documents import read_document, write_document
from boxless.storage.kept import SHARD, Keys, Layout, Store, joined
from boxless.storage.named_rows import NamedRows, name_of
from boxless.storage.tables import FRAME_KEY
from boxless.vision.detector import ProposalSettings
from boxless.vision.shard import Proposals, read_proposals, write_proposals

if TYPE_CHECKING:
    import torch

PREDICATE_FIELDS = {"groups", "phrases", "prompt_groups"}  # of a vocabulary; no detector uses them


def write_shard(
    pictures: pd.DataFrame,
    vocabulary: Vocabulary,
    settings: ProposalSettings,
    device: Callable[[], torch.device],
    folder: Path,
    store: Store,
    dataset: str = "NAME",
) -> None:
    """Store the proposals of all `pictures`, a table of PICTURES, as `folder`."""

    def detect(groups: list[list[str]]) -> Iterable[Iterable[Proposals]]:
        from boxless.vision.proposals import detect_videos

        pending = on_disk(NamedRows(pictures, FRAME_KEY)([name for own in groups for name in own]))
        videos = pending["video"].unique().tolist()
        return detect_videos(pending, vocabulary, settings, device(), dataset, videos)

    keys = frame_keys(pictures, vocabulary, settings, store)
    if not store.restore(joined(keys), {SHARD: folder}):
        write_proposals(store.parts(keys, detect, Layout(_write_entry, _open_entry)), folder)


def frame_keys(
    pictures: pd.DataFrame, vocabulary: Vocabulary, settings: ProposalSettings, store: Store
) -> list[Keys]:
    """Of each video in turn. A class that the detector cannot find has no bearing on them."""
    class_map = _reached_classes(vocabulary, settings, store)
    reached = {name for classes in class_map.values() for name in classes}
    roles = vocabulary.subject_classes, vocabulary.object_classes
    words = digest_of(class_map, [sorted(reached & {*r}) for r in roles], vocabulary.max_subjects)
    keys: dict[str, dict[str, str]] = {}
    digests = picture_digests(pictures, store.digest)
    for video, frame, picture in zip(pictures["video"], pictures["frame"], digests, strict=True):
        files = map(store.digest, settings.detector.frame_files(video, frame))
        keys.setdefault(video, {})[name_of(video, frame)] = store.key(words, picture, *files)
    return [keys[video] for video in sorted(keys)]


def _reached_classes(
    vocabulary: Vocabulary, settings: ProposalSettings, store: Store
) -> dict[str, Any]:
    """Remembered, since a detector may import its libraries to list its labels."""
    file = (
        store.folder
        / "classes"
        / f"{store.key(vocabulary.model_dump(exclude=PREDICATE_FIELDS))}.json"
    )
    with suppress(BoxlessError):
        return dict(read_document(file, 1)["reached"])
    reached = dict(settings.detector.reached_classes(vocabulary, settings.synonyms))
    write_document({"reached": reached}, file, 1)
    return reached


def _write_entry(parts: Iterable[Proposals], entry: Path) -> None:
    write_proposals(parts, entry / SHARD)


def _open_entry(entry: Path) -> Callable[[Sequence[str]], Proposals]:
    stored = read_proposals(entry / SHARD)
    detections, pairs = NamedRows(stored.detections, FRAME_KEY), NamedRows(stored.pairs, FRAME_KEY)

    def part(names: Sequence[str]) -> Proposals:
        features = stored.features[detections.places(names)]
        union = None if stored.union is None else stored.union[pairs.places(names)]
        return Proposals(detections(names), pairs(names), features, union)

    return part
