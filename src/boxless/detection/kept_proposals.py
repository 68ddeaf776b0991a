"""A shard of proposals, from the frames that are kept and the computing of the rest.

Nothing here imports torch, so that a job with nothing to compute ends at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.core.progress import tracked
from boxless.core.requirements import model_versions
from boxless.data.media.extraction import on_disk, picture_digests
from boxless.data.media.pictures import read_pictures
from boxless.detection.detector import FeatureSource, Picture, ProposalSettings
from boxless.detection.frame_proposals import FrameBoxes, FrameProposals, tabulate_video
from boxless.detection.shard import Proposals, read_proposals, write_proposals
from boxless.storage.digests import digest_of
from boxless.storage.documents import read_document, write_document
from boxless.storage.kept import SHARD, Keys, Layout, Store, joined
from boxless.storage.named_rows import NamedRows, name_of
from boxless.tables import FRAME_KEY
from boxless.vocabulary import Vocabulary

if TYPE_CHECKING:
    import torch

PREDICATE_FIELDS = {"groups", "phrases", "prompt_groups"}  # of a vocabulary; no detector uses them

Propose = Callable[[Iterable[Picture]], Iterator[FrameProposals]]


def write_shard(
    pictures: pd.DataFrame,
    vocabulary: Vocabulary,
    settings: ProposalSettings,
    device: Callable[[], torch.device],
    folder: Path,
    store: Store,
    dataset: str | None = None,
) -> None:
    """Store the proposals of all `pictures`, a table of PICTURES, as `folder`."""

    def load() -> Propose:
        from boxless.detection.proposals import Proposer

        return Proposer(settings, vocabulary, device(), dataset)

    keys = frame_keys(pictures, vocabulary, settings, store)
    _write(pictures, keys, load, device, folder, store, "Detecting")


def write_described_shard(
    pictures: pd.DataFrame,
    given: Mapping[str, FrameBoxes],
    vocabulary: Vocabulary,
    source: FeatureSource,
    device: Callable[[], torch.device],
    folder: Path,
    store: Store,
) -> None:
    """Store the boxes that are `given` for any of `pictures`, by VIDEO/FRAME, with features."""
    names = map(name_of, pictures["video"], pictures["frame"])
    pictures = pictures.loc[[name in given for name in names]]

    def load() -> Propose:
        from boxless.detection.describing import load_describer

        describe = load_describer(source, vocabulary, device())
        return partial(map, lambda each: describe(each, given[name_of(each.video, each.frame)]))

    versions = []
    if isinstance(source, ProposalSettings):
        seen = frame_keys(pictures, vocabulary, source, store)
    else:
        seen = _picture_keys(pictures, lambda _, __, picture: picture, store)
        versions = model_versions(source.features.requirements(""))
    keys: list[Keys] = [
        {n: store.key(key, *given[n], *versions) for n, key in own.items()} for own in seen
    ]
    _write(pictures, keys, load, device, folder, store, "Describing")


def _write(
    pictures: pd.DataFrame,
    keys: list[Keys],
    load: Callable[[], Propose],
    device: Callable[[], torch.device],
    folder: Path,
    store: Store,
    doing: str,
) -> None:
    def compute(videos: list[list[str]]) -> Iterator[Iterable[Proposals]]:
        """Each video's are used up before the next, so no batch spans two."""
        rows = on_disk(NamedRows(pictures, FRAME_KEY)([name for own in videos for name in own]))
        propose, rgbs = load(), read_pictures(rows["path"], device().type)
        loaded = map(Picture, rows["video"], rows["frame"], rgbs)
        counted = tracked(loaded, doing, "frame", len(rows))
        for frames in videos:
            yield tabulate_video(propose(islice(counted, len(frames))))
        next(counted, None)  # completes the bar

    if not store.restore(joined(keys), {SHARD: folder}):
        write_proposals(store.parts(keys, compute, Layout(_write_entry, _open_entry)), folder)


def frame_keys(
    pictures: pd.DataFrame, vocabulary: Vocabulary, settings: ProposalSettings, store: Store
) -> list[Keys]:
    """Of each video in turn. A class that the detector cannot find has no bearing on them."""
    class_map = _reached_classes(vocabulary, settings, store)
    reached = {name for classes in class_map.values() for name in classes}
    roles = vocabulary.subject_classes, vocabulary.object_classes
    words = digest_of(class_map, [sorted(reached & {*r}) for r in roles], vocabulary.max_subjects)
    versions = model_versions(settings.detector.all_requirements())

    def key(video: str, frame: int, picture: str) -> str:
        files = map(store.digest, settings.detector.frame_files(video, frame))
        return store.key(words, picture, *files, *versions)

    return _picture_keys(pictures, key, store)


def _picture_keys(
    pictures: pd.DataFrame, key: Callable[[str, int, str], str], store: Store
) -> list[Keys]:
    """Of each video in turn. `key` is given a frame, and the digest of its picture."""
    keys: dict[str, dict[str, str]] = {}
    digests = picture_digests(pictures, store.digest)
    for video, frame, picture in zip(pictures["video"], pictures["frame"], digests, strict=True):
        keys.setdefault(video, {})[name_of(video, frame)] = key(video, frame, picture)
    return [keys[video] for video in sorted(keys)]


def _reached_classes(
    vocabulary: Vocabulary, settings: ProposalSettings, store: Store
) -> dict[str, Any]:
    """Remembered, since a detector may import its libraries to list its labels."""
    key = store.key(vocabulary.model_dump(exclude=PREDICATE_FIELDS), store.origins)
    file = store.folder / "classes" / f"{key}.json"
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
