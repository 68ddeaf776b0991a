"""Bringing a folder of an earlier format up to date, before a run starts its jobs.

Caches of format 1 get their keys here, before the run replaces what they came from.
Planning imports this module, so each stage's code is imported only if it has such a cache.
"""

from __future__ import annotations

import logging
import os
import shutil
from ast import literal_eval
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boxless.config.configuration import Config
from boxless.core.errors import BoxlessError
from boxless.core.requirements import Requirement
from boxless.detection.detector import ProposalSettings
from boxless.grounding.matcher import Matcher
from boxless.localization.settings import BackboneSettings
from boxless.storage.digests import file_digest
from boxless.storage.kept import KEPT, SHARD, Keys, Store
from boxless.vocabulary import Vocabulary
from boxless.workflow.runtime.keeping import store_of
from boxless.workflow.runtime.user_files import loaded

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

VERSION = 1  # of these rules in format 1
LONGEST_TOUCH = 60  # seconds between an output's time and its record's, unless it was copied


@dataclass
class _Cache:
    """This is one shard of a cache of format 1."""

    folder: Path
    record: Any  # Snakemake's, or None
    read_digest: Callable[[Path], str]

    def __post_init__(self) -> None:
        self.results = Path(*self.folder.parts[:2])
        self.made = max(file.stat().st_mtime for file in self.folder.iterdir())
        self.is_copy = bool(self.record) and self.made - self.record.endtime > LONGEST_TOUCH

    def settings(self, otherwise: Callable[[], Any]) -> Any:
        """Read its recorded settings. With no record, take the present ones, as Snakemake does."""
        params = map(literal_eval, self.record.params) if self.record else ()
        return next((each for each in params if isinstance(each, dict)), None) or otherwise()

    def table(self, name: str) -> Path:
        """Return the path of one of its inputs, or raise if that has changed since."""
        path = self.results / name
        checksums = self.record.input_checksums if self.record else {}
        is_same = file_digest(path) in str(checksums.get(str(path)))
        if path.stat().st_mtime > self.made and not is_same:
            raise BoxlessError(f"{path} has changed since.")
        return path

    def pictures(self, config: Config) -> pd.DataFrame:
        """Read its PICTURES, and decode any deleted ones again if their videos are no newer."""
        from boxless.data.media.extraction import find_sources, on_disk
        from boxless.tables import FRAME_KEY, FRAMES, PICTURES

        pictures = PICTURES.read(self.table(f"frames/{self.folder.name}/pictures.parquet"))
        lost = pictures.loc[[not Path(path).exists() for path in pictures["path"]]]
        if len(lost):
            frames = FRAMES.read(self.table("annotations/frames.parquet")).merge(lost[FRAME_KEY])
            root = config.annotations(self.results.name).root
            for name, sources in find_sources(frames, root).items():
                for video, numbers in sources.videos.items():
                    if self.is_copy or video.stat().st_mtime <= self.made:
                        rows = lost[(lost["video"] == name) & lost["frame"].isin(numbers)]
                        for path in on_disk(rows.assign(source=str(video)))["path"]:
                            # A picture newer than a cache would count as changed.
                            os.utime(path, (video.stat().st_mtime,) * 2)
        return pictures

    def store(self, settings: Any, needed: list[Requirement]) -> Store:
        def digest(path: Path) -> str:
            is_newer = path.exists() and path.stat().st_mtime > self.made and not self.is_copy
            is_picture = path.is_relative_to(self.results / "frames")  # too many to remember
            read = file_digest if is_picture else self.read_digest
            return "changed since" if is_newer else read(path)

        return store_of(self.folder, VERSION, settings, loaded(needed), digest)


def adopt_caches(
    config: Config, dataset: str, record_of: Callable[[str], Any], digest: Callable[[Path], str]
) -> None:
    stages = {
        "proposals/*/[0-9]*-of-*": _proposals,
        "grounding/*/*/[0-9]*-of-*/evidence.parquet": _grounding,
        "localization/*/feature_maps/[0-9]*-of-*": _image_arrays,
        "localization/*/windows/[0-9]*-of-*": _image_arrays,
    }
    for pattern, keyed in stages.items():
        # The newest last, since it replaces what another number of shards left behind.
        for output in sorted(Path("results", dataset).glob(pattern), key=os.path.getmtime):
            folder = output if output.is_dir() else output.parent
            if any(folder.with_name(KEPT).glob(f"{folder.name}.*")):
                continue
            try:
                if not _is_of_format_1(folder):
                    continue
                store, keys = keyed(config, _Cache(folder, record_of(str(output)), digest))
            except (BoxlessError, OSError) as error:
                logger.warning("boxless: %s cannot be reused. %s", folder, error)
                continue
            store.keys = dict(keys)
            files = {file.stem: file for file in folder.glob("*.parquet")}
            store.keep({SHARD: folder} if output.is_dir() else files)


def _is_of_format_1(shard: Path) -> bool:
    """Later formats give each picture a digest."""
    from boxless.localization.tables import IMAGES
    from boxless.tables import PICTURES

    results = Path(*shard.parts[:2])
    if shard.parts[2] == "localization":
        pictures = IMAGES.read(results / "localization/annotations/images.parquet")
    else:
        pictures = PICTURES.read(results.glob(f"frames/{shard.name}/pictures.parquet"))
    return len(pictures) > 0 and bool(pictures["digest"].isna().all())


def restore_snakemakes_records() -> None:
    """Format 2 kept them under results/, behind a link that dangles once that is deleted."""
    link = Path(".snakemake/metadata")
    if link.is_symlink():
        records = link.resolve()
        link.unlink()
        if records.is_dir():
            shutil.move(records, link)


def _proposals(config: Config, cache: _Cache) -> tuple[Store, Keys]:
    from boxless.detection.kept_proposals import frame_keys

    _, dataset, _, name, _ = cache.folder.parts
    pictures = cache.pictures(config)
    vocabulary = Vocabulary.read(cache.table("annotations/vocabulary.json"))
    settings = ProposalSettings.checked(cache.settings(lambda: config.proposals(dataset, name)))
    store = cache.store(settings.model_dump(mode="json"), settings.detector.requirements(""))
    return store, frame_keys(pictures, vocabulary, settings, store)


def _grounding(config: Config, cache: _Cache) -> tuple[Store, Keys]:
    from boxless.detection.cache import read_pairs
    from boxless.grounding.evidence import label_keys, labelled_frames
    from boxless.tables import WEAK_LABELS

    _, _, _, detector, name, shard = cache.folder.parts
    pictures = cache.pictures(config)
    matcher = Matcher.of(cache.settings(lambda: config.matcher(name)))
    if matcher.inputs:
        raise BoxlessError("The models that made it are trained again.")
    proposals = cache.results / "proposals" / detector / shard
    if not cache.is_copy:
        cache.table(f"proposals/{detector}/{shard}/pairs.parquet")
    labels = WEAK_LABELS.read(cache.table("annotations/weak_labels.parquet"))
    pairs = read_pairs([proposals], on=labels)
    vocabulary = Vocabulary.read(cache.table("annotations/vocabulary.json"))
    store = cache.store(matcher.model_dump(mode="json"), matcher.requirements(""))
    frames = labelled_frames(labels, pairs, pictures, vocabulary)
    return store, label_keys(frames, matcher, store)


def _image_arrays(config: Config, cache: _Cache) -> tuple[Store, Keys]:
    from boxless.localization.describing import image_keys
    from boxless.localization.tables import IMAGES
    from boxless.storage.image_arrays import shard_of

    _, _, _, name, stage, shard = cache.folder.parts
    images = shard_of(IMAGES.read(cache.table("localization/annotations/images.parquet")), shard)
    section = "windows" if stage == "windows" else "backbone"
    settings = cache.settings(lambda: config.localizer(name).model_dump(include={section}))
    needed = BackboneSettings(**settings[section]).requirements("") if section == "backbone" else []
    store = cache.store(settings, needed)
    return store, image_keys(images, store)
