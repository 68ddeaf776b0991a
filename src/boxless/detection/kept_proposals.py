"""A shard of proposals, from the frames that are kept and the computing of the rest.

Nothing here imports torch, so that a job with nothing to compute ends at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from boxless.core.errors import BoxlessError
from boxless.core.progress import tracked
from boxless.core.requirements import model_versions
from boxless.data.media.extraction import on_disk, picture_digests
from boxless.data.media.pictures import read_pictures
from boxless.detection.detector import FeatureSource, Picture, ProposalSettings
from boxless.detection.frame_proposals import FrameProposals
from boxless.detection.shard import read_proposals, write_proposals
from boxless.storage.digests import digest_of
from boxless.storage.documents import read_document, write_document
from boxless.storage.kept import SHARD, Keys, Layout, Store
from boxless.storage.named_rows import NamedRows, name_of
from boxless.tables import FRAME_KEY
from boxless.vocabulary import Vocabulary

if TYPE_CHECKING:
    import torch

# No detector uses these fields of a vocabulary.
PREDICATE_FIELDS = {"groups", "phrases", "prompt_groups", "triplets"}
BOX_FIELDS = ("classes", "labels", "confidences", "boxes_xyxy", "subjects", "objects")


def write_shard(
    pictures: pd.DataFrame,
    vocabulary: Vocabulary,
    source: FeatureSource,
    device: Callable[[], torch.device],
    folder: Path,
    store: Store,
    dataset: str | None = None,
    given: Mapping[str, FrameProposals] | None = None,
) -> None:
    """Store the proposals of all PICTURES as `folder`, and compute only those that are not kept.

    With boxes `given` by VIDEO/FRAME, the shard holds those boxes instead, with their features.
    """
    keys = frame_keys(pictures, vocabulary, source, store, given)
    if store.restore(keys, {SHARD: folder}):
        return
    if missing := store.missing(keys):
        from boxless.detection.proposals import Proposer

        # A run is seen whole, even if only some of its frames are wanted.
        runs = [run for run in _runs(pictures, source) if any(name in missing for name in run)]
        rows = on_disk(NamedRows(pictures, FRAME_KEY)([name for run in runs for name in run]))
        propose = Proposer(source, vocabulary, device(), dataset, given)
        loaded = map(
            Picture, rows["video"], rows["frame"], read_pictures(rows["path"], device().type)
        )
        stream = tracked(loaded, "describing" if given else "detecting", "frame", len(rows))
        for video, own in rows.groupby("video", sort=False)["frame"]:
            wanted = {name: missing[name] for n in own if (name := name_of(video, n)) in missing}
            found = propose(islice(stream, len(own)))  # so no batch spans two videos
            store.add(wanted, (f for f in found if name_of(video, f.frame) in wanted), LAYOUT)
        next(stream, None)  # completes the progress
    write_proposals(store.read(LAYOUT), folder)


def frame_keys(
    pictures: pd.DataFrame,
    vocabulary: Vocabulary,
    source: FeatureSource,
    store: Store,
    given: Mapping[str, FrameProposals] | None = None,
) -> Keys:
    """Return the key of each frame of the shard, by video and frame."""
    names = map(name_of, pictures["video"], pictures["frame"])
    keys = dict(zip(names, picture_digests(pictures, store.digest), strict=True))
    if isinstance(source, ProposalSettings):
        words, backbone_versions = _digest_of_classes(vocabulary, source, store), []
        versions = model_versions(source.detector.all_requirements())
        for video, frame in zip(pictures["video"], pictures["frame"], strict=True):
            name, files = name_of(video, frame), source.detector.frame_files(video, frame)
            keys[name] = store.key(words, keys[name], *map(store.digest, files), *versions)
    else:
        backbone_versions = model_versions(source.features.requirements(""))
    ordered = {}
    for run in _runs(pictures, source):
        whole = digest_of([(name, keys[name]) for name in run]) if len(run) > 1 else None
        for name in run:
            ordered[name] = store.key(keys[name], whole) if whole else keys[name]
    if given is None:
        return ordered
    return {
        name: store.key(key, *(getattr(given[name], f) for f in BOX_FIELDS), *backbone_versions)
        for name, key in ordered.items()
        if name in given
    }


def _runs(pictures: pd.DataFrame, source: FeatureSource) -> list[list[str]]:
    """List the names of the frames in each run, by video and frame."""
    frames = sorted(zip(pictures["video"], pictures["frame"], strict=True))
    if not isinstance(source, ProposalSettings):
        return [[name_of(*frame)] for frame in frames]
    runs = groupby(frames, lambda frame: (frame[0], source.detector.run_of(frame[1])))
    return [[name_of(*frame) for frame in run] for _, run in runs]


def _digest_of_classes(vocabulary: Vocabulary, settings: ProposalSettings, store: Store) -> str:
    """A class that the detector cannot find has no bearing on this digest."""
    class_map = _reached_classes(vocabulary, settings, store)
    reached = {name for classes in class_map.values() for name in classes}
    roles = [
        sorted(reached & {*r}) for r in (vocabulary.subject_classes, vocabulary.object_classes)
    ]
    if lone_subjects := sorted(reached & vocabulary.lone_subjects):  # they have one more pair
        roles.append(lone_subjects)
    return digest_of(class_map, roles, vocabulary.max_subjects)


def _reached_classes(
    vocabulary: Vocabulary, settings: ProposalSettings, store: Store
) -> dict[str, Any]:
    """The answer is remembered, since a detector may import its libraries to list its labels."""
    key = store.key(vocabulary.model_dump(exclude=PREDICATE_FIELDS), store.origins)
    file = store.folder / "classes" / f"{key}.json"
    with suppress(BoxlessError):
        return dict(read_document(file, 1)["reached"])
    reached = dict(settings.detector.reached_classes(vocabulary, settings.synonyms))
    write_document({"reached": reached}, file, 1)
    return reached


def _open_entry(entry: Path) -> Callable[[Sequence[str]], Iterable[FrameProposals]]:
    frames = read_proposals(entry / SHARD)
    return lambda names: (frames[name] for name in names)


LAYOUT = Layout(lambda frames, entry: write_proposals(frames, entry / SHARD), _open_entry)
