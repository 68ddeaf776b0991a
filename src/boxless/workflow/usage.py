"""What a dataset's results hold, and which of it no setting uses."""

import math
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from boxless.config.configuration import STILLS, Config
from boxless.core.errors import BoxlessError
from boxless.data.annotations import read_annotations
from boxless.data.media.extraction import source_digest
from boxless.storage.arrays import MANIFEST, read_manifest
from boxless.storage.atomic import remove
from boxless.storage.digests import Digests, file_digest
from boxless.storage.kept import KEPT, entries
from boxless.storage.named_rows import name_of
from boxless.storage.shards import shard_count, shard_names
from boxless.storage.sizes import disk_bytes
from boxless.tables import FRAME_KEY, FRAMES, PICTURES
from boxless.workflow.runtime.receipts import DIGESTS, last_used, receipt_of
from boxless.workflow.stages import localization_stage

# Within a detector's folder, by backbone.
DESCRIBED = ("features", "true_boxes", "added_boxes", "views")
# Under results/DATASET. The rest is listed by its top folder.
SHARDED = (
    *("frames", "proposals/*", "grounding/*/*"),
    *(f"proposals/*/{stage}/*" for stage in DESCRIBED),
    *(f"localization/*/{stage}" for stage in localization_stage.SHARDED),
)
# All that a job writes into a shard's folder, but for the arrays that its manifest names.
SHARD_FILES = (
    *(f"{name}.parquet" for name in ("pictures", "skipped", "detections", "pairs")),
    *("evidence.parquet", "attention.parquet", "images.json", MANIFEST, ".snakemake_timestamp"),
)
UNLISTED = "of frames that are no longer listed"


class Usage(NamedTuple):
    sizes: Counter[tuple[str, str]]  # bytes, by a stage's folder and why it is unused, if it is
    unused: list[Path]  # only what boxless made, and can make again


def usage_of(config: Config, dataset: str) -> Usage:
    root = Path("results", dataset)
    stages = sorted(p for pattern in SHARDED for p in root.glob(pattern) if _is_stage(p))
    unused: dict[Path, tuple[Path, str]] = {}
    if dataset.removesuffix(STILLS) in config.values.datasets and _has_its_media(root):
        listed_at = _listing_time(config, dataset)
        for stage in stages:
            found = _unused(config, dataset, stage, listed_at)
            unused |= {path: (stage, reason) for path, reason in found}
    sizes: Counter[tuple[str, str]] = Counter()
    counted: set[int] = set()

    def count(path: Path, row: str) -> None:
        row = str(path) if path in stages else row
        if path in unused:
            return
        if path in above:
            for child in path.iterdir():
                count(child, row)
        else:
            sizes[row, ""] += disk_bytes(path, counted)

    # What is in use comes first, since a file that it shares would not be freed.
    above = {parent for path in (*stages, *unused) for parent in path.parents}
    for child in sorted(root.iterdir()):
        count(child, str(child if child.is_dir() else root))
    for path, (stage, reason) in unused.items():
        sizes[str(stage), reason] += disk_bytes(path, counted)
    return Usage(sizes, list(unused))


def free_space(unused: list[Path]) -> None:
    """Delete these, and the folders that they leave empty."""
    for path in unused:
        remove(path)
    for folder in sorted({path.parent for path in unused}, reverse=True):
        with suppress(OSError):
            os.removedirs(folder)


def _has_its_media(root: Path) -> bool:
    """Without the videos or pictures, no cache could be made again."""
    with suppress(BoxlessError):
        pictures = PICTURES.read(root.glob("frames/*-of-*/pictures.parquet"))
        return all(Path(file).exists() for file in set(pictures["source"].fillna(pictures["path"])))
    return False


def _is_stage(path: Path) -> bool:
    return path.is_dir() and not any(part.startswith(".") for part in path.parts)


def _listing_time(config: Config, dataset: str) -> float:
    """Return when the last run listed the frames, or infinity if the settings list others now."""
    stored = Path("results", dataset, "annotations/frames.parquet")
    with suppress(BoxlessError, OSError):
        wanted = read_annotations(config.annotations(dataset)).frames[FRAME_KEY]
        if FRAMES.read(stored)[FRAME_KEY].to_numpy().tolist() == wanted.to_numpy().tolist():
            return stored.stat().st_mtime
    return math.inf


def _unused(
    config: Config, dataset: str, stage: Path, listed_at: float
) -> Iterator[tuple[Path, str]]:
    kind, *names = stage.parts[2:]
    owner = names[:1] if kind == "localization" else names
    folders = [each for each in stage.iterdir() if shard_count(each.name) or each.name == "all"]
    used = {folder for path in last_used(dataset) for folder in (path, path.parent)} & {*folders}
    if names and tuple(owner) not in _named(config, dataset, kind):
        if not used and all(map(_can_be_made_again, folders)):
            made = [file for folder in folders for file in _made_in(folder)]
            for path in [*made, *stage.glob(KEPT)]:
                yield path, "no dataset or experiment names it"
        return
    shards = shard_names(config.shards(dataset))
    times = [[file.stat().st_mtime for file in (stage / shard).glob("*")] for shard in shards]
    has_other_shards = any(folder.name not in shards for folder in used)
    if has_other_shards or any(max(own, default=0) < listed_at for own in times):
        return  # unfinished or of other settings, and the next run may want any of it
    for folder in folders:
        if shard_count(folder.name) not in (0, len(shards)):
            yield from ((file, "of another number of shards") for file in _made_in(folder))
    newest = {entry.owner: entry.folder for entry in reversed(entries(stage / KEPT))}
    for entry in entries(stage / KEPT):
        if entry.owner not in shards or entry.folder != newest[entry.owner]:
            yield entry.folder, UNLISTED
    if kind == "frames":
        yield from ((picture, UNLISTED) for picture in _unlisted_pictures(stage, shards))


def _made_in(shard: Path) -> list[Path]:
    names = list(SHARD_FILES)
    with suppress(BoxlessError):
        names += read_manifest(shard)["shapes"]
    return [file for file in shard.glob("*") if file.name in names]


def _can_be_made_again(shard: Path) -> bool:
    """Say whether the user's files that it rests on, such as weights, are still there."""
    receipt = receipt_of(shard) or receipt_of(shard / "evidence.parquet")
    read = [name for name, digest in (receipt.files if receipt else {}).items() if digest]
    own = f"results/{shard.parts[1]}/"
    return all(name.startswith(own) or Path(name).exists() for name in read)


def _unlisted_pictures(stage: Path, shards: list[str]) -> Iterator[Path]:
    """Yield the unlisted pictures that are as they were decoded, and whose video is still there."""
    listed = set(PICTURES.read(stage / shard / "pictures.parquet" for shard in shards)["path"])
    videos = Digests(DIGESTS).present()
    for entry in entries(stage / KEPT):
        with suppress(BoxlessError):
            decoded = PICTURES.read(entry.folder / "pictures").dropna(subset="source")
            for row in decoded[~decoded["path"].isin(listed)].to_dict("records"):
                key = entry.keys.get(name_of(row["video"], row["frame"]), "")
                if source_digest(key) in videos and file_digest(row["path"]) == row["digest"]:
                    yield Path(row["path"])


def _named(config: Config, dataset: str, kind: str) -> set[tuple[str, ...]]:
    """List the folders within `kind` that the settings lead to."""
    if kind == "localization":
        users = [d for d, entry in config.values.datasets.items() if dataset in (d, entry.source)]
        return {(config.method(d, name).localizer_name,) for d in users for name in config.methods}
    experiments = config.every_experiment(dataset)
    if kind == "grounding":
        return {(each.detector, each.matcher) for each in experiments}
    described = {(e.detector, stage, e.features_folder) for e in experiments for stage in DESCRIBED}
    viewed = {(each.detector, "views", each.words.folder) for each in experiments if each.words}
    return {(each.detector,) for each in experiments} | described | viewed
